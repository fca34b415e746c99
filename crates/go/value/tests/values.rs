use rutter_value::limits::{self, Budget, Exceeded, Limits};
use rutter_value::{CycleSweep, Data, List, Map, Object, Value, fmt};

#[test]
fn a_value_is_three_words() {
    assert_eq!(size_of::<Value>(), 24);
}

#[test]
fn appending_leaves_earlier_lists_alone() {
    let base = List::new(vec!["a".into()]);
    let first = base.appended("b".into());
    let second = base.appended("c".into());
    assert_eq!(fmt::sprint(&[base.into(), first.into(), second.into()]).unwrap(), "[a] [a b] [a c]");
}

#[test]
fn deep_values_drop_on_a_small_stack() {
    let marker = std::rc::Rc::new(Marker);
    let mut value = Value::Object(marker.clone());
    let mut data = Data::Null;
    for _ in 0..200_000 {
        value = Map::from_iter([("k", List::new(vec![value]))]).into();
        data = Data::List(vec![data]);
    }
    drop((value, data));
    assert_eq!(std::rc::Rc::strong_count(&marker), 1);
}

struct Marker;

impl Object for Marker {
    fn type_name(&self) -> &'static str {
        "marker"
    }
}

#[test]
fn a_sweep_frees_cycles() {
    let marker = std::rc::Rc::new(Marker);
    {
        let _sweep = CycleSweep::begin();
        let map = Map::from_iter([("marker", Value::Object(marker.clone()))]);
        map.insert("self", map.clone());
        let list = List::new(vec![Value::Object(marker.clone())]);
        let _ = list.appended(list.clone().into());
    }
    assert_eq!(std::rc::Rc::strong_count(&marker), 1);
}

#[test]
fn a_cancellable_budget_has_the_same_steps_and_ends_when_cancelled() {
    let (mut limits, token) = (Limits::DEFAULT, limits::Cancellation::default());
    limits.steps = 1_000_000;
    let charges_until_refused = || (0..).take_while(|_| limits::charge(1000).is_ok()).count();
    let budget = Budget::cancellable(limits, Some(&token));
    assert_eq!(limits::count(|| limits::charge(300_000)), (Ok(()), 300_000));
    assert_eq!((charges_until_refused(), limits::check()), (700, Err(Exceeded::Steps(1_000_000))));
    drop(budget);

    let budget = Budget::cancellable(limits, Some(&token));
    limits::charge(1).unwrap();
    token.cancel();
    assert_eq!(limits::measure(|| limits::charge(1)).0, Err(Exceeded::Cancelled));
    assert_eq!((charges_until_refused(), limits::check()), (100, Err(Exceeded::Cancelled)));
    drop(budget);
    let _budget = Budget::begin(limits);
    assert_eq!(charges_until_refused(), 1000);
}

#[test]
fn work_beside_a_budget_neither_spends_nor_meets_it() {
    let mut few = Limits::DEFAULT;
    (few.steps, few.string_size) = (10, 10);
    let _budget = Budget::begin(few);
    assert_eq!(limits::unmetered(|| limits::string_fits(100)), Err(Exceeded::StringSize(10)));
    assert_eq!(limits::charge(10), Ok(()));
    assert_eq!(limits::charge(1), Err(Exceeded::Steps(10)));
    assert_eq!(limits::unmetered(|| limits::charge(100).and(limits::string_fits(11))), Err(Exceeded::StringSize(10)));
    assert_eq!(limits::string_fits(11), Err(Exceeded::Steps(10)));
}

#[test]
fn a_limit_stays_met_until_the_budget_ends() {
    let budget = Budget::begin(Limits::DEFAULT);
    let _sweep = CycleSweep::begin();
    let map = Map::new();
    map.insert("self", map.clone());
    assert_eq!(fmt::display(&map.into()), Err(Exceeded::Depth(10_000)));
    assert_eq!(limits::check(), Err(Exceeded::Depth(10_000)));
    drop(budget);
    assert_eq!(limits::check(), Ok(()));
}
