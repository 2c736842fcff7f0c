//! Who made a change, for the audit trail.

/// The way in that a change came by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(rename_all = "snake_case"))]
pub enum Actor {
    /// A config's `[[subject]]` entries.
    Config,
    /// A `gaitd` command.
    Command,
    /// The HTTP API or the console.
    Api,
    /// The daemon, of its own accord.
    Daemon,
    /// Another door of the site.
    Site,
}

impl Actor {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Command => "command",
            Self::Api => "api",
            Self::Daemon => "daemon",
            Self::Site => "site",
        }
    }
}
