//! CloudWatch as [`Metrics`].

use async_trait::async_trait;
use aws_sdk_cloudwatch::{
    Client,
    types::{Dimension, MetricDatum},
};
use shadow_domain::{
    Repo,
    dossier::SubjectKind,
    metrics::{Metric, Metrics},
};

use crate::failure::failure;

pub struct CloudWatch {
    pub client: Client,
    pub namespace: String,
}

#[async_trait]
impl Metrics for CloudWatch {
    async fn record(&self, repo: &Repo, pipeline: SubjectKind, values: &[(Metric, f64)]) {
        let pipeline = match pipeline {
            SubjectKind::Pull => "pull_request",
            SubjectKind::Issue => "issue",
            SubjectKind::Branch => "branch",
        };
        let dimension = |name, value: &str| Dimension::builder().name(name).value(value).build();
        let dimensions = vec![dimension("Repository", &repo.key()), dimension("Pipeline", pipeline)];
        let mut data = Vec::new();
        for (metric, value) in values {
            let datum = MetricDatum::builder().metric_name(format!("{metric:?}")).value(*value);
            // An alarm cannot search across dimensions, so what has one is also counted without any.
            let (by_repository, in_all) = match metric {
                Metric::Outages | Metric::MonthSpendPercent => (false, true),
                Metric::PostFailures | Metric::SlackDeliveryFailures => (true, true),
                _ => (true, false),
            };
            data.extend(by_repository.then(|| datum.clone().set_dimensions(Some(dimensions.clone())).build()));
            data.extend(in_all.then(|| datum.build()));
        }
        if let Err(error) =
            self.client.put_metric_data().namespace(&self.namespace).set_metric_data(Some(data)).send().await
        {
            tracing::warn!(error = %failure("record metrics", &error), "metrics were lost");
        }
    }
}
