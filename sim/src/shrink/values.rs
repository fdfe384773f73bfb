//! Simpler versions of a setting or an argument, found from its shape alone.
//!
//! A candidate that the scenario's types refuse is simply skipped.

use serde_json::Value;

/// Lists longer than this lose whole halves before single items.
const SHORT_LIST: usize = 16;

/// How far a value is from nothing.
pub(super) fn size(value: &Value) -> u64 {
    let total = |parts: &mut dyn Iterator<Item = &Value>, each: u64| {
        parts.fold(0, |sum: u64, part| sum.saturating_add(size(part)).saturating_add(each))
    };
    match value {
        Value::Null => 0,
        Value::Bool(flag) => u64::from(*flag),
        Value::Number(_) => integer(value).map_or(0, |it| it.unsigned_abs() as u64),
        Value::String(text) => 1 + text.len() as u64,
        Value::Array(items) => total(&mut items.iter(), 8),
        Value::Object(fields) => total(&mut fields.values(), 1),
    }
}

/// How many settings differ from their defaults, and by how much.
pub(super) fn distance(settings: &Value, defaults: &Value) -> (usize, u64) {
    let Value::Object(settings) = settings else { return (0, size(settings)) };
    let unusual = settings.iter().filter(|(key, value)| defaults[key] != **value);
    unusual.fold((0, 0), |(count, sum), (key, value)| {
        let gap = match (integer(value), integer(&defaults[key])) {
            (Some(value), Some(default)) => value.abs_diff(default) as u64,
            _ => size(value),
        };
        (count + 1, sum.saturating_add(gap))
    })
}

fn integer(value: &Value) -> Option<i128> {
    value.as_number()?.as_i128()
}

/// Numbers between `target` and `value`, those nearest the target first.
fn between(value: i128, target: i128) -> Vec<Value> {
    let gap = value - target;
    let mut steps = vec![0, gap.signum(), gap / 2, gap - gap / 4, gap - gap.signum()];
    steps.retain(|step| *step != gap);
    steps.sort_by_key(|step| step.abs());
    steps.dedup();
    steps
        .into_iter()
        .filter_map(|it| serde_json::Number::from_i128(target + it))
        .map(Value::from)
        .collect()
}

/// Candidates for a setting, on the way to its default.
pub(super) fn nearer(value: &Value, default: &Value) -> Vec<Value> {
    match (integer(value), integer(default)) {
        _ if value == default => Vec::new(),
        (Some(value), Some(default)) => between(value, default),
        _ => std::iter::once(default.clone()).chain(smaller(value)).collect(),
    }
}

/// Candidates that each differ from `value` in one place.
pub(super) fn smaller(value: &Value) -> Vec<Value> {
    match value {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![false.into()],
        Value::Number(_) => integer(value).map(|it| between(it, 0)).unwrap_or_default(),
        // It may be an `Option`, or free text. A variant's name accepts neither.
        Value::String(text) if text.is_empty() => vec![Value::Null],
        Value::String(text) => {
            vec![
                Value::Null,
                text.chars().take(text.chars().count() / 2).collect::<String>().into(),
            ]
        }
        Value::Array(items) => smaller_lists(items),
        Value::Object(fields) => {
            let with = |key: &String, part| {
                let mut fields = fields.clone();
                fields.insert(key.clone(), part);
                Value::Object(fields)
            };
            let edits = fields
                .iter()
                .flat_map(|(key, part)| smaller(part).into_iter().map(move |it| (key, it)));
            edits.map(|(key, part)| with(key, part)).collect()
        }
    }
}

fn smaller_lists(items: &[Value]) -> Vec<Value> {
    let mut candidates = Vec::new();
    if items.len() > 2 {
        let (front, back) = items.split_at(items.len() / 2);
        candidates.extend([front.into(), back.into()]);
    }
    if items.len() > SHORT_LIST {
        candidates.extend([items[1..].into(), items[..items.len() - 1].into()]);
        return candidates;
    }
    for index in (0..items.len()).rev() {
        candidates.push([&items[..index], &items[index + 1..]].concat().into());
    }
    for (index, item) in items.iter().enumerate() {
        candidates.extend(smaller(item).into_iter().map(|part| {
            let mut items = items.to_vec();
            items[index] = part;
            Value::Array(items)
        }));
    }
    candidates
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_candidate_is_smaller() {
        let value = json!({"read": {"blocks": [[3, 9], [0, 1]], "ring": "vacuum", "hold": true, "skew": -7}});
        let candidates = smaller(&value);
        assert!(candidates.len() > 10);
        assert!(candidates.iter().all(|candidate| size(candidate) < size(&value)));
    }

    #[test]
    fn a_setting_moves_towards_its_default_from_either_side() {
        assert_eq!(nearer(&json!(4), &json!(16)), [16, 15, 10, 7, 5]);
        assert_eq!(nearer(&json!(18), &json!(16)), [16, 17]);
        assert!(nearer(&json!(16), &json!(16)).is_empty());
    }
}
