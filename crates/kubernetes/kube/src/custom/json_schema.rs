//! Turns a JSON schema into the form that a CustomResourceDefinition has.

use rutter_value::{Data, DataMap};

/// There, a type is one word, null has a keyword of its own, and an object takes no other fields unless it says so.
pub(super) fn to_structural(mut root: Data) -> Data {
    let mut pending = vec![&mut root];
    while let Some(Data::Map(schema)) = pending.pop() {
        convert(schema);
        for (keyword, inner) in schema.iter_mut() {
            match (keyword.as_bytes(), inner) {
                (b"properties", Data::Map(properties)) => pending.extend(properties.values_mut().filter(is_map)),
                (b"oneOf" | b"anyOf" | b"allOf", Data::List(parts)) => pending.extend(parts.iter_mut().filter(is_map)),
                (b"items" | b"additionalProperties" | b"not", inner @ Data::Map(_)) => pending.push(inner),
                _ => {}
            }
        }
    }
    root
}

fn is_map(data: &&mut Data) -> bool {
    data.as_map().is_some()
}

fn convert(schema: &mut DataMap) {
    if let Some(Data::List(types)) = schema.get(&b"type"[..]) {
        let is_null = |ty: &Data| ty.as_text().is_some_and(|name| name == "null");
        let is_nullable = types.iter().any(is_null);
        let alone = |ty: &Data| Data::Map(DataMap::from_iter([("type".into(), ty.clone())]));
        let (keyword, value) = match types.iter().filter(|ty| !is_null(ty)).collect::<Vec<_>>()[..] {
            [only] => ("type", only.clone()),
            ref several => ("anyOf", Data::List(several.iter().copied().map(alone).collect())),
        };
        schema.swap_remove(&b"type"[..]);
        schema.entry(keyword.into()).or_insert(value);
        schema.insert("nullable".into(), Data::Bool(is_nullable));
    }
    for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")] {
        if let Some(&Data::Float(number)) = schema.get(exclusive.as_bytes()) {
            schema.extend([(bound.into(), Data::Float(number)), (exclusive.into(), Data::Bool(true))]);
        }
    }
    if !schema.contains_key(&b"additionalProperties"[..]) && !schema.contains_key(&b"items"[..]) {
        schema.insert("x-kubernetes-preserve-unknown-fields".into(), Data::Bool(true));
    }
}
