//! A text behaves as the `str` that it was made from.

use std::hash::{BuildHasher, RandomState};

use krustomize_text::Text;
use proptest::prelude::*;

/// Few letters make equal texts likely. The zero is also the padding, and `é` can straddle the limit.
const STRING: &str = "[aé\0]{0,2}|a{0,18}[ab\0é]{0,3}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn it_compares_and_hashes_as_its_string(a in STRING, b in STRING) {
        let (text, other, hasher) = (Text::from(&a), Text::from(&b), RandomState::new());
        prop_assert_eq!((text.as_str(), text.len(), text.is_empty()), (a.as_str(), a.len(), a.is_empty()));
        prop_assert_eq!([text == other, text == b, text.is((&other).into())], [a == b; 3]);
        prop_assert_eq!(text.cmp(&other), a.cmp(&b));
        prop_assert_eq!(hasher.hash_one(&text), hasher.hash_one(&a));
    }

    #[test]
    fn it_takes_and_gives_its_own_bytes_alone(before in STRING, own in "\\PC{0,17}|[ -~]{0,17}", after in STRING) {
        let text = Text::cut(&format!("{before}{own}{after}"), before.len()..before.len() + own.len());
        prop_assert_eq!(&text, &Text::from(&own));
        let mut out = before.clone();
        text.append_to(&mut out);
        prop_assert_eq!(out, before + &own);
    }
}

#[test]
fn a_clone_outlives_its_original_on_another_thread() {
    let original = Text::from("longer than fifteen bytes");
    let clone = original.clone();
    assert_eq!(clone.as_ptr(), original.as_ptr());
    drop(original);
    let _reuses_freed_memory = Text::from("LONGER THAN FIFTEEN BYTES");
    let read = std::thread::spawn(move || clone.to_string()).join().expect("it does not panic");
    assert_eq!(read, "longer than fifteen bytes");
}
