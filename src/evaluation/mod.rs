//! How well recognition works on labelled recordings. See `docs/evaluation.md`.

pub mod rates;
