//! What the door needs to know of the gallery and of itself.

use super::{GalleryState, Standing};

/// What is so at this moment, beyond what the sensor shows.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    /// The standing of the subject with an id. One that is no subject's counts as retired.
    pub standing: &'a dyn Fn(&str) -> Standing,
    /// As in a [`Case`](super::Case).
    pub gallery: GalleryState,
    /// As in a [`Case`](super::Case).
    pub is_late: bool,
}

impl Conditions<'_> {
    /// For a gallery whose subjects may all enter, at a door with no fault.
    pub const IDEAL: Self = Self { standing: &|_| Standing::Active, gallery: GalleryState::Current, is_late: false };

    pub(super) fn knows(&self, id: &str) -> bool {
        (self.standing)(id) != Standing::Retired
    }
}
