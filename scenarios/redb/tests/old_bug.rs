//! redb 4.1.0 cannot be opened after a power cut that keeps its header and loses the file's growth.

use pinfall::{Search, Suite};
use pinfall_redb::KeyValue;

const SYMPTOM: &str = "raw_file_len()? >= header.layout().len()";

#[test]
fn it_is_found_within_a_thousand_runs() {
    let summary = Search::new(KeyValue).seeds(0..1000).shrink_runs(1000).run().unwrap();
    let report = summary.reports().first().expect("a seed fails").to_string();
    assert!(report.contains(SYMPTOM), "{report}");
    assert!(report.contains("lost the resizing of store.redb"), "{report}");
}

#[test]
fn its_replay_shows_what_the_disk_lost() {
    let replayed = Suite::from(KeyValue).replay("replays/unopenable.ron").unwrap();
    assert_eq!(replayed.divergence(), None);
    insta::assert_snapshot!(replayed.report().expect("the replay fails").snapshot());
}
