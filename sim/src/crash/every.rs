//! Every state, for a recording that has few.

use rustc_hash::FxHashSet;

use super::state::{Crash, Risk, cut_power};
use super::timeline::Timeline;
use crate::vocabulary::Fate;

/// Many crashes leave the same state, so this many may be listed for each state that is allowed.
const CRASHES_PER_STATE: u64 = 16;

/// One crash for each different state, oldest first. `None` if there are more than `most`.
pub(super) fn every_state(timeline: &mut Timeline, most: usize) -> Option<Vec<Crash>> {
    let changes = timeline.recording.calls.iter().filter(|call| call.is_change()).count();
    if changes > most {
        return None;
    }
    let mut crashes = Vec::new();
    let most_crashes = (most as u64).saturating_mul(CRASHES_PER_STATE);
    for moment in timeline.moments.clone() {
        list_crashes(timeline, moment, most_crashes, &mut crashes)?;
    }
    // Of the crashes that leave one state, the first is kept.
    crashes.sort_by_key(|crash| (crash.moment, crash.losses.len()));

    let mut seen = FxHashSet::default();
    let mut distinct = Vec::new();
    for crash in crashes {
        if seen.insert(timeline.state(&crash).fingerprint) {
            distinct.push(crash);
        }
        if distinct.len() > most {
            return None;
        }
    }
    Some(distinct)
}

/// One wheel of an odometer, which stands for the fates of one change.
struct Wheel {
    position: u64,
    positions: u64,
}

/// Which changes the disk asks about depends on the answers so far. So the answers are counted
/// through like an odometer's wheels, and those after the one that turns are made anew.
fn list_crashes(
    timeline: &mut Timeline,
    moment: usize,
    most: u64,
    crashes: &mut Vec<Crash>,
) -> Option<()> {
    let playback = timeline.at(moment);
    let mut wheels: Vec<Wheel> = Vec::new();
    loop {
        let mut losses = Vec::new();
        let mut asked = 0;
        cut_power(playback, |risk| {
            if asked == wheels.len() {
                wheels.push(Wheel { position: 0, positions: count_fates(&risk) });
            }
            let fate = nth_fate(&risk, wheels[asked].position);
            asked += 1;
            if fate != Fate::Kept {
                losses.push(risk.loss(fate.clone()));
            }
            fate
        });
        crashes.push(Crash::new(moment, losses));

        // Each position that a wheel has yet to take is at least one more crash.
        let ahead = wheels.iter().map(|wheel| wheel.positions - 1 - wheel.position);
        if ahead.fold(crashes.len() as u64, u64::saturating_add) > most {
            return None;
        }
        while wheels.pop_if(|wheel| wheel.position + 1 == wheel.positions).is_some() {}
        match wheels.last_mut() {
            Some(wheel) => wheel.position += 1,
            None => return Some(()),
        }
    }
}

fn count_fates(risk: &Risk) -> u64 {
    match risk.parts.len() {
        0 | 1 => 2 + risk.stake.shortfalls(),
        parts => 2_u64.saturating_pow(parts as u32),
    }
}

fn nth_fate(risk: &Risk, index: u64) -> Fate {
    match index {
        0 => Fate::Kept,
        _ if index + 1 == count_fates(risk) => Fate::Lost,
        _ if risk.change.is_growth => risk.stake.shortfall(index - 1),
        _ => risk.tear(|part| index >> part & 1 == 1),
    }
}
