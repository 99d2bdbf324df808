//! Files of keys.

use krustomize_sops::Keys;

use crate::support::{fixture, generated, keys, recipient, text};

#[test]
fn keys_are_read_as_people_save_them() {
    let both = text("a.agekey") + "\n" + &text("b.agekey");
    let bare: Vec<&str> = both.lines().filter(|line| line.starts_with("AGE")).collect();
    for saved in [
        both.replace('\n', "\r\n"),
        format!("\u{feff}{}", bare.join("\n")),
        format!("  {} \t\n", bare.join(" ")),
    ] {
        let mut app = generated("groups.env", fixture("encrypted/groups.env")).keys("");
        app.keys.add_age("keys.agekey", &saved).unwrap();
        assert_eq!(app.data("groups.env"), b"PASSWORD=hunter2\n");
    }
}

#[test]
fn a_bad_file_is_refused_without_being_quoted() {
    for (file, problem) in [
        ("# only a comment\n".to_owned(), "holds no age key"),
        (text("a.agekey").replace("KEY-1", "KEY-1Q"), "has a damaged age key on line 3"),
        (recipient('a'), "has a public key, not a private one, on line 1"),
        (text("a.agekey") + "hunter2", "has something other than an age key on line 4"),
    ] {
        let mut keys = Keys::default();
        assert_eq!(keys.add_age("a.agekey", &file).unwrap_err().to_string(), format!("`a.agekey` {problem}"));
        assert_eq!(format!("{keys:?}"), "Keys { count: 0, .. }");
    }
}

#[test]
fn keys_can_be_shared_between_threads_and_show_nothing() {
    let keys = &keys("ab");
    let shown = std::thread::scope(|scope| scope.spawn(|| format!("{keys:?}")).join().unwrap());
    assert_eq!(shown, "Keys { count: 2, .. }");
}
