//! Every choice that a run makes: switches, timers, faults, crashes, losses and draws.
//!
//! The kernel asks a [`Chooser`], and tells it the alternatives. All heuristics live here. Nothing
//! here knows what the code under test does, or which defect is on.
//!
//! | Chooser | Follows |
//! |---|---|
//! | `chooser::Quiet` | the defaults |
//! | `script::Script` | a list of decisions, and another chooser where the list is silent |
//! | `guided::Guided` | the order of an earlier run's steps |
//! | `random::Seeded` | a seed, under one strategy |
//! | `fuzzer::Cued` | a fuzzer's bytes |
//! | `exhaustive::Exhaustive` | one route among all that some bounds allow |
#![cfg(feature = "sim")]
#![forbid(unsafe_code)]

mod chooser;
mod contest;
mod crashes;
mod exhaustive;
mod fuzzer;
mod guided;
mod plan;
mod random;
mod script;
mod spurious;

pub(crate) use chooser::{Access, Alternatives, Chooser, Clock, Position, Switch, Waiter};
pub(crate) use exhaustive::{Route, Turning, WIDEST_DRAW};
pub(crate) use fuzzer::CUE_BYTES;
pub(crate) use plan::{Conditions, Improvise, Plan};
#[cfg(feature = "cli")]
pub(crate) use random::STRATEGIES;
pub(crate) use random::{NamedStrategy, VARIANTS, original_of, variant_of};
