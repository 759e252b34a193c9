//! Turns the SDK's errors into the domain's, keeping the cause and whether to try again.

use std::error::Error as StdError;

use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use shadow_domain::{Error, ErrorKind, with_causes};

/// Passing troubles that these services report with status 400.
const PASSING: &[&str] = &[
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestTimeout",
    "Throttling",
    "ThrottlingException",
];

/// `doing` completes "could not …". Every AWS crate re-exports the same [`SdkError`].
pub fn failure<E: StdError + ProvideErrorMetadata + 'static>(doing: &str, error: &SdkError<E>) -> Error {
    let transient = match error {
        SdkError::TimeoutError(_) | SdkError::ResponseError(_) => true,
        SdkError::DispatchFailure(dispatch) => !dispatch.is_user(),
        SdkError::ServiceError(service) => {
            matches!(service.raw().status().as_u16(), 429 | 500..)
                || service.err().code().is_some_and(|code| PASSING.contains(&code))
        }
        _ => false,
    };
    let kind = if transient { ErrorKind::Transient } else { ErrorKind::Operator };
    let cause = match error.code() {
        Some(code) => format!("{code}: {}", error.message().unwrap_or("no message")),
        None => with_causes(error),
    };
    kind.because(format!("could not {doing}: {cause}"))
}
