//! Sums of money, however they are written. They are compared in the call's own unit: no currency is converted.

use serde_json::Value;

use super::{Judge, Ruling, block};

impl Judge<'_> {
    /// `unit` is what 1 is worth: 0.01 for cents. A call's amounts add up, so a batch has the limit of one payment.
    pub(super) fn amount(&mut self, value: &Value, unit: f64) -> Ruling {
        let amount = match value {
            Value::String(text) => parse(text),
            other => other.as_f64(),
        };
        let Some(amount) = amount else { return block("Its amount cannot be read. Give a number, such as 1250.50.") };
        if amount < 0.0 {
            return block("Its amount is negative, which would move money the other way.");
        }
        self.spent += amount * unit;
        let (limit, category) = (self.category.max_amount(), self.category.name());
        if self.spent > limit {
            return block(format!("Its amount is over the limit of {limit} for {category}. Have a person approve it."));
        }
        self.changes = true;
        Ok(())
    }
}

/// Reads `$1,250.50`, `1.250,50 EUR`, `1 250`, `2.5k` and `(40)`. `1.250` may be 1250, so that is what it counts as.
pub(super) fn parse(text: &str) -> Option<f64> {
    let (start, end) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (before, after) = (&text[..start], text[end..].trim().to_lowercase());
    let sign = if before.contains(['-', '−', '(']) || after.starts_with('-') { -1.0 } else { 1.0 };
    let mut scales = after.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(|word| match word {
        "k" | "thousand" | "grand" => Some(1e3),
        "m" | "mm" | "mn" | "mil" | "mio" | "million" => Some(1e6),
        "b" | "bn" | "billion" => Some(1e9),
        "dollar" | "dollars" | "euro" | "euros" | "pound" | "pounds" => Some(1.0),
        code => (code.len() <= 4).then_some(1.0),
    });
    let scale = scales.try_fold(1.0, |scale, factor| Some(scale * factor?))?;
    let digits: String = text[start..end].chars().filter(|c| !c.is_whitespace() && !"'’_".contains(*c)).collect();
    let (whole, fraction) = match digits.rsplit_once(['.', ',']) {
        Some((whole, fraction)) if fraction.len() != 3 || whole == "0" || fraction.contains(['e', 'E']) => {
            (whole, fraction)
        }
        _ => (digits.as_str(), ""),
    };
    let plain = if fraction.is_empty() {
        whole.replace(['.', ','], "")
    } else {
        whole.replace(['.', ','], "") + "." + fraction
    };
    Some(sign * scale * plain.parse::<f64>().ok()?)
}
