//! The order in which changes are sent to a site.

/// What is sent first. A passage comes after the subject whom it names.
#[derive(Debug, Clone, Copy)]
pub(in crate::store) enum Urgency {
    Erasure,
    Bar,
    Enrolment,
    Passage,
}
