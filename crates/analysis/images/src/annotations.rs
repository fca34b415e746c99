//! The images that a chart's author lists in `Chart.yaml`.

use rutter_chart::Chart;
use rutter_value::Data;

use crate::Images;
use crate::reference::Reference;

/// Each holds a YAML list, whose items have an `image`.
const ANNOTATIONS: [&str; 2] = ["helm.sh/images", "artifacthub.io/images"];

/// The images in the annotations of a chart and its subcharts. The user of each is `Chart/NAME`.
pub fn annotated_images(chart: &Chart) -> Images {
    let mut images = Images::default();
    let mut pending = vec![chart];
    while let Some(Chart { metadata, subcharts, .. }) = pending.pop() {
        pending.extend(subcharts);
        let user = format!("Chart/{}", metadata.name);
        for key in ANNOTATIONS {
            let Some(text) = metadata.annotations.as_ref().and_then(|all| all.get(key)) else { continue };
            let list = rutter_yaml::read(&text.as_str().into()).unwrap_or(Data::Bool(false));
            if list.as_list().is_none() && list != Data::Null {
                images.warnings.push(format!("{user}: the annotation {key} is not a YAML list; it is left out"));
            }
            for item in list.as_list().into_iter().flatten() {
                let image = item.get("image").and_then(Data::as_text).map(ToString::to_string).unwrap_or_default();
                if Reference::parse(&image).is_some() {
                    images.users.entry(image).or_default().insert(user.clone());
                } else {
                    images.warnings.push(format!("{user}: {image:?} in {key} is not a valid name; it is left out"));
                }
            }
        }
    }
    images
}
