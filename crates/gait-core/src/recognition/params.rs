//! What an operator can choose about recognition.

use serde::{Deserialize, Serialize};

/// How candidates are ranked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Method {
    /// Many cues, fused by the evidence that each gives.
    #[default]
    Fused,
    /// The paper's Gait Energy Volume.
    Gev,
    /// The paper's Gait Energy Image.
    Gei,
}

/// The parameters of recognition.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = RecognitionParams))]
pub struct Params {
    /// How candidates are ranked.
    pub method: Method,
    /// The share of strangers' passages that may be taken for someone enrolled.
    pub max_stranger_rate: f64,
    /// The share of false claims to be one given person that may be accepted.
    pub max_false_accept_rate: f64,
}

/// A rate that is no usable share.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("{key} is {value}, but must be a share from 0.000001 to 0.5; 0.01 is one in a hundred")]
pub struct ParamsError {
    key: &'static str,
    value: f64,
}

impl Default for Params {
    fn default() -> Self {
        Self { method: Method::default(), max_stranger_rate: 0.01, max_false_accept_rate: 0.001 }
    }
}

impl Params {
    /// Checks that the rates are in range.
    pub fn check(&self) -> Result<(), ParamsError> {
        let rates =
            [("max_stranger_rate", self.max_stranger_rate), ("max_false_accept_rate", self.max_false_accept_rate)];
        let wrong = rates.into_iter().find(|(_, value)| !(1e-6..=0.5).contains(value));
        wrong.map_or(Ok(()), |(key, value)| Err(ParamsError { key, value }))
    }
}
