//! S3 as [`Blobs`].

use async_trait::async_trait;
use aws_sdk_s3::Client;
use bytes::Bytes;
use shadow_domain::{ErrorKind, Result, store::Blobs, with_causes};

use crate::failure::failure;

pub struct Bucket {
    pub client: Client,
    pub name: String,
}

#[async_trait]
impl Blobs for Bucket {
    /// S3 tells a missing key from a forbidden one only to a role that has `s3:ListBucket`.
    async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        let doing = format!("read the object {key}");
        let object = match self.client.get_object().bucket(&self.name).key(key).send().await {
            Ok(object) => object,
            Err(error) if error.as_service_error().is_some_and(|error| error.is_no_such_key()) => return Ok(None),
            Err(error) => return Err(failure(&doing, &error)),
        };
        // The SDK's stalled-stream protection limits this wait.
        match object.body.collect().await {
            Ok(body) => Ok(Some(body.into_bytes())),
            Err(error) => Err(ErrorKind::Transient.because(format!("could not {doing}: {}", with_causes(&error)))),
        }
    }

    async fn put(&self, key: &str, body: Bytes) -> Result<()> {
        let sent = self.client.put_object().bucket(&self.name).key(key).body(body.into()).send().await;
        sent.map(drop).map_err(|error| failure(&format!("write the object {key}"), &error))
    }
}
