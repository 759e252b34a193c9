//! DynamoDB as a [`Table`].

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    time::SystemTime,
};

use async_trait::async_trait;
use aws_sdk_dynamodb::{
    Client,
    types::AttributeValue::{self, N, S},
};
use shadow_domain::{
    ErrorKind, Result,
    store::{Record, Table},
};

use crate::failure::failure;

pub struct DynamoTable {
    pub client: Client,
    pub name: String,
}

#[async_trait]
impl Table for DynamoTable {
    async fn get(&self, key: &str) -> Result<Option<Record>> {
        let request = self.client.get_item().table_name(&self.name).key("pk", S(key.into())).consistent_read(true);
        let answer = request.send().await.map_err(|error| failure(&format!("read the record {key}"), &error))?;
        let malformed = || ErrorKind::Integrity.because(format!("the record {key} lacks its version or body"));
        answer.item.map(|item| record(&item).ok_or_else(malformed)).transpose()
    }

    async fn put(&self, key: &str, seen: u64, body: String, expires: Option<i64>) -> Result<bool> {
        // The SDK sends a request again when its answer is lost. The second one then meets the first one's write,
        // and knows it from a rival's by this random mark.
        let writer = S(format!("{:016x}", RandomState::new().hash_one(SystemTime::now())));
        let mut request = self
            .client
            .put_item()
            .table_name(&self.name)
            .item("pk", S(key.into()))
            .item("version", N((seen + 1).to_string()))
            .item("body", S(body))
            .item("writer", writer.clone())
            .expression_attribute_names("#writer", "writer")
            .expression_attribute_values(":writer", writer);
        if let Some(expires) = expires {
            request = request.item("expires", N(expires.to_string()));
        }
        request = match seen {
            0 => request.condition_expression("attribute_not_exists(pk) OR #writer = :writer"),
            _ => request
                .condition_expression("#version = :seen OR #writer = :writer")
                .expression_attribute_names("#version", "version")
                .expression_attribute_values(":seen", N(seen.to_string())),
        };
        match request.send().await {
            Ok(_) => Ok(true),
            Err(error) if error.as_service_error().is_some_and(|e| e.is_conditional_check_failed_exception()) => {
                Ok(false)
            }
            Err(error) => Err(failure(&format!("write the record {key}"), &error)),
        }
    }
}

fn record(item: &HashMap<String, AttributeValue>) -> Option<Record> {
    Some(Record {
        version: item.get("version")?.as_n().ok()?.parse().ok()?,
        body: item.get("body")?.as_s().ok()?.clone(),
    })
}
