//! API Gateway's proxy format.

use aws_lambda_events::apigw::{ApiGatewayProxyRequest, ApiGatewayProxyResponse};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{Ingress, Response};

impl Ingress {
    pub async fn proxy(&self, request: ApiGatewayProxyRequest) -> ApiGatewayProxyResponse {
        let headers: Vec<_> =
            request.headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?))).collect();
        let body = request.body.unwrap_or_default().into_bytes();
        let body = if request.is_base64_encoded { BASE64_STANDARD.decode(body) } else { Ok(body) };
        let Response { status, body } = match body {
            Ok(body) => self.receive(&headers, &body).await,
            Err(_) => Response::new(400, "The body is not valid base64."),
        };
        let mut response = ApiGatewayProxyResponse::default();
        response.status_code = status.into();
        response.headers.insert("content-type", "text/plain; charset=utf-8".parse().expect("a valid header value"));
        response.body = Some(body.into());
        response
    }
}
