//! The driver's side: a worker that is started when needed, and again when it has died or is worn.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::death::Death;
use super::process::{Launch, Process};
use super::protocol::{Link, Message, Received, Reply, Request};
use super::thread::Thread;
use crate::campaign::news::{Event, News, Watcher};
use crate::campaign::subject::Choice;
use crate::campaign::tally::{Found, Tally};
use crate::scenario::Suite;
use crate::vocabulary::{Error, Failure, Outcome, PROCESS_DIED};

/// A process is replaced after this many runs, which frees whatever they have leaked.
const MOST_RUNS: u64 = 20_000;
/// A leaked task holds a stack and a thread, so it counts as this many runs.
const RUNS_IN_A_LEAK: u64 = 200;
/// A process that takes longer than this to answer a halt is killed with its batch uncounted.
const LONGEST_HALT: Duration = Duration::from_secs(2);

/// What kind of worker to use.
pub(crate) enum Placement {
    Thread,
    Process(Launch),
}

impl Placement {
    pub(in crate::campaign) fn is_process(&self) -> bool {
        matches!(self, Placement::Process(_))
    }
}

/// Asked now and then while a worker is busy: is its answer no longer worth waiting for?
pub(in crate::campaign) type GiveUp<'a> = &'a dyn Fn() -> bool;

pub(in crate::campaign) enum Answer {
    Replied(Reply),
    Died(Death),
    CutOff,
}

pub(in crate::campaign) struct Worker<'a> {
    suite: &'a Suite,
    choice: &'a Choice,
    placement: &'a Placement,
    watcher: Watcher<'a>,
    /// The thread or process, if one is alive and idle.
    link: Option<Box<dyn Link>>,
    /// The runs that it has done.
    wear: u64,
}

impl<'a> Worker<'a> {
    pub(in crate::campaign) fn new(
        suite: &'a Suite,
        choice: &'a Choice,
        placement: &'a Placement,
        watcher: Watcher<'a>,
    ) -> Self {
        Worker { suite, choice, placement, watcher, link: None, wear: 0 }
    }

    /// Runs `seeds` in order, up to and including the first that fails, or until given up.
    pub(in crate::campaign) fn run_seeds(
        &mut self,
        seeds: &[u64],
        give_up: GiveUp<'_>,
    ) -> Result<Tally, Error> {
        match self.try_seeds(seeds, give_up)? {
            Ok(tally) => Ok(tally),
            Err(death) => self.find_killer(seeds, &death, give_up),
        }
    }

    /// Runs `seeds` again one at a time, to see which of them ends the process.
    fn find_killer(
        &mut self,
        seeds: &[u64],
        death: &Death,
        give_up: GiveUp<'_>,
    ) -> Result<Tally, Error> {
        let mut total = Tally::default();
        while let Some(&seed) = total.remaining(seeds).first()
            && !give_up()
        {
            match self.try_seeds(&[seed], give_up)? {
                Ok(tally) => total.add(tally),
                Err(again) => total.add_run(seed, seed, Outcome::failed(again.failure())),
            }
            if !total.failures.is_empty() {
                return Ok(total);
            }
        }
        let first = seeds[0];
        let last = seeds[seeds.len() - 1];
        let mut message = format!("a worker {death}, among seeds {first} to {last}");
        if total.remaining(seeds).is_empty() {
            message += "; they pass when run again";
        }
        if death.may_be_from_outside() {
            (self.watcher)(Event::Notice(message));
        } else {
            let failure = Failure::new(PROCESS_DIED, message);
            total.add_failure(Found {
                seed: first,
                variant: first,
                steps: 0,
                failure,
                failing_seeds: 1,
            });
        }
        Ok(total)
    }

    fn try_seeds(
        &mut self,
        seeds: &[u64],
        give_up: GiveUp<'_>,
    ) -> Result<Result<Tally, Death>, Error> {
        let mut link = self.take_link()?;
        link.send(Request::Run { seeds: seeds.to_vec() });
        let mut answer = listen(&mut *link, |_| break_if(give_up()))?;
        let is_halted = matches!(answer, Answer::CutOff);
        if is_halted {
            link.halt();
            let start = Instant::now();
            let is_overdue = || self.placement.is_process() && start.elapsed() > LONGEST_HALT;
            answer = listen(&mut *link, |_| break_if(is_overdue()))?;
        }
        match answer {
            Answer::Replied(Reply::Ran { tally, has_frozen_thread }) => {
                self.wear += tally.totals.runs + tally.totals.leaked_tasks * RUNS_IN_A_LEAK;
                let is_ruined = tally.failures.iter().any(|it| it.failure.kind().is_ruinous());
                let is_spent = has_frozen_thread || is_ruined || self.wear >= MOST_RUNS;
                // A new thread would free nothing, and would forget how much the old one has leaked.
                let is_replaced = is_halted || (is_spent && self.placement.is_process());
                if !is_replaced {
                    self.link = Some(link);
                }
                Ok(Ok(tally))
            }
            Answer::Replied(_) => unreachable!("seeds get a tally"),
            Answer::Died(death) => Ok(Err(death)),
            Answer::CutOff => Ok(Ok(Tally::default())),
        }
    }

    /// Whether the failure's case shows the same bug with every defect off. `None` if given up.
    #[cfg(feature = "cli")]
    pub(in crate::campaign) fn recurs_without_defects(
        &mut self,
        found: &Found,
        give_up: GiveUp<'_>,
    ) -> Result<Option<bool>, Error> {
        let kind = found.failure.kind();
        let request = Request::WithoutDefects { found: found.clone() };
        let answer = self.ask(request, |_| break_if(give_up()))?;
        if kind.is_ruinous() {
            self.link = None;
        }
        Ok(match answer {
            Answer::Replied(Reply::Recurs(recurs)) => Some(recurs),
            Answer::Replied(_) => unreachable!("this question gets a yes or a no"),
            Answer::Died(_) => Some(kind == crate::vocabulary::FailureKind::ProcessDied),
            Answer::CutOff => None,
        })
    }

    /// `heed` gets each piece of news, and `None` now and then. It says whether to wait on.
    pub(in crate::campaign) fn ask(
        &mut self,
        request: Request,
        heed: impl FnMut(Option<News>) -> ControlFlow<()>,
    ) -> Result<Answer, Error> {
        let mut link = self.take_link()?;
        link.send(request);
        let answer = listen(&mut *link, heed)?;
        if let Answer::Replied(reply) = &answer {
            if let Reply::BadSetting(cause) = reply {
                return Err(Error::BadSetting(cause.clone()));
            }
            self.link = Some(link);
        }
        Ok(answer)
    }

    fn take_link(&mut self) -> Result<Box<dyn Link>, Error> {
        if let Some(link) = self.link.take() {
            return Ok(link);
        }
        self.wear = 0;
        Ok(match self.placement {
            Placement::Thread => Box::new(Thread::start(self.suite, self.choice)?),
            Placement::Process(launch) => Box::new(Process::start(launch, self.choice)?),
        })
    }
}

fn listen(
    link: &mut dyn Link,
    mut heed: impl FnMut(Option<News>) -> ControlFlow<()>,
) -> Result<Answer, Error> {
    loop {
        let news = match link.receive()? {
            Received::Message(Message::Reply(reply)) => return Ok(Answer::Replied(reply)),
            Received::Death(death) => return Ok(Answer::Died(death)),
            Received::Message(Message::News(news)) => Some(news),
            Received::Message(Message::Ready) | Received::Nothing => None,
        };
        if heed(news).is_break() {
            return Ok(Answer::CutOff);
        }
    }
}

fn break_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
