//! `replay --exhaust`.

use crate::listing::tests;
use crate::replay_files::LOST_UPDATE;
use crate::shell::Shell;

tests![it_proves_a_case_within_its_bounds, it_saves_what_it_finds, its_bounds_need_the_flag];

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write("case.ron", LOST_UPDATE);
    shell
}

fn it_proves_a_case_within_its_bounds() {
    let shell = shell();
    let out = shell.run(0, "replay case.ron --fixed --exhaust 2 --crashes 0 --spurious 1").out;
    let verdict = "Complete within these bounds: 2 preemptions, 0 crashes, 1 spurious event,";
    assert!(out.starts_with(verdict), "{out}");
    // The file's own decision is a preemption, and is not followed.
    let exhausted = &shell.json(0, "replay case.ron --exhaust 0 --brute-force")["exhausted"];
    assert_eq!(exhausted["complete"], true);
    assert_eq!(exhausted["extent"]["skipped"], 0);
}

fn it_saves_what_it_finds() {
    let shell = shell();
    let result = shell.json(1, "replay case.ron --exhaust 2");
    assert_eq!(result["exhausted"]["complete"], false);
    assert_eq!(result["exhausted"]["extent"]["complete_up_to"], 0);
    let saved = result["failure"]["replay"].as_str().unwrap();
    assert_eq!(shell.json(1, &format!("replay {saved}"))["schedules_searched"], 0);
}

fn its_bounds_need_the_flag() {
    shell().refuses("replay case.ron --crashes 2", "--exhaust");
}
