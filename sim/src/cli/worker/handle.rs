//! The command's side: a worker that is started when needed, and again when it has died.

use super::process::{Death, Process};
use super::{Reply, Request};
use crate::campaign::{Choice, Found, Progress, Tally};
use crate::cli::finding::Finding;
use crate::cli::interrupt::Interrupt;
use crate::cli::output::note;
use crate::cli::progress::Bar;
use crate::error::Error;
use crate::failure::{Failure, PROCESS_DIED, USAGE};
use crate::replay::Replay;

/// A process is replaced after this many runs, which frees whatever they have leaked.
const MOST_RUNS: u64 = 20_000;
/// A leaked task holds a stack and a thread, so it counts as this many runs.
const RUNS_IN_A_LEAK: u64 = 200;

pub(in crate::cli) struct Worker<'a> {
    choice: &'a Choice,
    process: Option<Process>,
    /// The runs that the present process has done.
    wear: u64,
}

enum Answer {
    Reply(Reply),
    Died(Death),
    Abandoned,
}

impl<'a> Worker<'a> {
    pub(in crate::cli) fn new(choice: &'a Choice) -> Self {
        Worker { choice, process: None, wear: 0 }
    }

    /// Runs `seeds` in order, up to and including the first that fails.
    pub(in crate::cli) fn run(&mut self, seeds: &[u64]) -> Result<Tally, Error> {
        match self.try_run(seeds)? {
            Ok(tally) => Ok(tally),
            Err(death) => self.find_killer(seeds, &death),
        }
    }

    /// Runs `seeds` again one at a time, to see which of them ends the process.
    fn find_killer(&mut self, seeds: &[u64], death: &Death) -> Result<Tally, Error> {
        let mut total = Tally::default();
        for &seed in seeds {
            match self.try_run(&[seed])? {
                Ok(tally) => total.add(tally),
                Err(again) => total.add_lost_run(seed, died(&again)),
            }
            if !total.failures.is_empty() {
                return Ok(total);
            }
        }
        let (first, last) = (seeds[0], seeds[seeds.len() - 1]);
        let message =
            format!("a worker {death}, among seeds {first} to {last}; they pass when run again");
        if death.may_be_from_outside() {
            note(message);
        } else {
            let failure = Failure::new(PROCESS_DIED, message);
            total.add_failure(Found { seed: first, steps: 0, failure, failing_seeds: 1 });
        }
        Ok(total)
    }

    fn try_run(&mut self, seeds: &[u64]) -> Result<Result<Tally, Death>, Error> {
        let tally = match self.ask(&Request::Run { seeds: seeds.to_vec() }, |_, _| true)? {
            Answer::Reply(Reply::Ran(tally)) => tally,
            Answer::Died(death) => return Ok(Err(death)),
            _ => return Err(wrong_answer()),
        };
        self.wear += tally.runs + tally.leaked_tasks * RUNS_IN_A_LEAK;
        // A run that got stuck still has its thread, and may be spinning on it.
        let may_be_stuck = tally.failures.iter().any(|found| found.failure.rule == USAGE);
        if self.wear >= MOST_RUNS || may_be_stuck {
            self.process = None;
        }
        Ok(Ok(tally))
    }

    /// Shrinks a failure. If that is interrupted or ends the process, the failure is kept whole.
    pub(in crate::cli) fn explain(
        &mut self,
        found: &Found,
        budget: u64,
        interrupt: &Interrupt,
        bar: &Bar,
    ) -> Result<Finding, Error> {
        let (mut found, mut shrink_runs) = (found.clone(), budget);
        loop {
            let go_on = |runs, operations| {
                bar.show(Progress::Shrinking { runs, budget, operations });
                shrink_runs == 0 || !interrupt.has_arrived()
            };
            match self.ask(&Request::Explain { found: found.clone(), shrink_runs }, go_on)? {
                Answer::Reply(Reply::Explained(mut finding)) => {
                    finding.failing_seeds = Some(found.failing_seeds);
                    finding.unshrunk_steps = Some(found.steps);
                    return Ok(finding);
                }
                Answer::Reply(Reply::BadSetting(cause)) => return Err(Error::BadSetting(cause)),
                Answer::Reply(_) => return Err(wrong_answer()),
                Answer::Abandoned => shrink_runs = 0,
                // Such a failure is not run again, so it is the making of its case that dies.
                Answer::Died(death) if found.failure.rule == PROCESS_DIED => {
                    let seed = found.seed;
                    return Err(Error::Worker(format!("making the case of seed {seed} {death}")));
                }
                Answer::Died(death) if shrink_runs == 0 => found.failure = died(&death),
                Answer::Died(death) => {
                    bar.note(&format!("seed {} is not shrunk: a smaller case {death}", found.seed));
                    shrink_runs = 0;
                }
            }
        }
    }

    /// Runs a replay, and returns the failure if it ends the process.
    pub(in crate::cli) fn replay(&mut self, replay: &Replay) -> Result<Option<Failure>, Error> {
        match self.ask(&Request::Replay { text: replay.to_string() }, |_, _| true)? {
            Answer::Died(death) => Ok(Some(died(&death))),
            _ => Ok(None),
        }
    }

    /// `go_on` hears the progress of shrinking, and says whether to wait for the rest.
    fn ask(
        &mut self,
        request: &Request,
        go_on: impl Fn(u64, usize) -> bool,
    ) -> Result<Answer, Error> {
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                self.wear = 0;
                Process::start(self.choice)?
            }
        };
        // If it has died, there will be no reply either.
        let _ = process.channel.send(request);
        loop {
            match process.channel.receive() {
                None => return process.death().map(Answer::Died),
                Some(Reply::Shrinking { runs, operations }) if go_on(runs, operations) => {}
                Some(Reply::Shrinking { .. }) => return Ok(Answer::Abandoned),
                Some(reply) => {
                    self.process = Some(process);
                    return Ok(Answer::Reply(reply));
                }
            }
        }
    }
}

fn died(death: &Death) -> Failure {
    Failure::new(PROCESS_DIED, format!("the process {death}"))
}

fn wrong_answer() -> Error {
    Error::Worker("answered another question than it was asked".to_owned())
}
