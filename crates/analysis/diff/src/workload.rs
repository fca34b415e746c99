//! Compares objects as the server's own checks and controllers do.

use rutter_kube::Definitions;
use rutter_kube::stored::{Quantities, as_stored};
use rutter_value::Data;

use crate::equality::are_equal;
use crate::object::{Object, at};

/// The stored form in which the server's own checks compare an object of a built-in kind.
pub(crate) fn by_amount(object: &Object) -> Data {
    as_stored(&object.data, &Definitions::default(), Quantities::ByAmount)
}

/// Whether an upgrade leaves a workload's pod template as it is. Both sides are stored forms.
pub(crate) fn have_one_template(old: &Data, new: &Data) -> bool {
    let [mut old, new] = [old, new].map(|workload| at(workload, "spec.template").clone());
    // The server has copied the account into the older field `serviceAccount`, so leaving it out does not remove it.
    if *at(&new, "spec.serviceAccountName") == Data::Null
        && let Data::Map(template) = &mut old
        && let Some(Data::Map(spec)) = template.get_mut(&b"spec"[..])
    {
        spec.shift_remove(&b"serviceAccountName"[..]);
    }
    are_equal(&old, &new)
}
