//! One machine's share of a case, and how far its tasks have come. That outlives a crash.

use pinfall::sync::RwLock;
use pinfall::{Case, Task, Witness, sometimes, thread};
use pinfall_pool::workload::operation::{Damage, Misopen, Operation, Target};
use pinfall_pool::workload::tasks::{self, Progress};

use super::client::Client;
use super::feed::Feed;
use super::host::Host;
use super::settings::Settings;

pub(super) struct Script<'a> {
    pub(super) settings: &'a Settings,
    tasks: Vec<Progress<'a>>,
    /// What an operation has asked to be done before the next boot.
    damage: Witness<Option<Damage>>,
    misopen: Witness<Option<(Misopen, u8)>>,
    spares_log: bool,
}

impl<'a> Script<'a> {
    pub(super) fn new(
        case: &'a Case<Settings, Operation>,
        is_ours: impl Fn(&Task<Operation>) -> bool,
    ) -> Self {
        let settings = case.settings();
        let at_start = |task| Progress::new(task, settings.repeats as usize);
        let tasks = case.tasks().iter().filter(|task| is_ours(task)).map(at_start).collect();
        Script {
            settings,
            tasks,
            damage: Witness::new(None),
            misopen: Witness::new(None),
            spares_log: false,
        }
    }

    /// For a primary whose standby needs its old log, of which there is no second copy.
    pub(super) fn sparing_the_log(self) -> Self {
        Script { spares_log: true, ..self }
    }

    /// The most threads that use the pool at once.
    pub(super) fn threads(&self) -> usize {
        // A promotion has a promoter and a writer.
        self.tasks.len().max(2) + self.settings.background_threads()
    }

    pub(super) fn take_damage(&self) -> Option<Damage> {
        let damage = self.damage.with(Option::take)??;
        (damage.target != Target::Log || !self.spares_log).then_some(damage)
    }

    pub(super) fn take_misopen(&self) -> Option<(Misopen, u8)> {
        self.misopen.with(Option::take)?
    }

    /// Runs what is left of every task. Returns false if the engine stopped or was closed first.
    pub(super) fn perform(&self, host: &Host<'_>, feed: Option<&Feed>) -> bool {
        let has_stopped = Witness::new(false);
        let at_work = RwLock::new(());
        thread::scope(|scope| {
            for progress in self.tasks.iter().filter(|progress| progress.has_more()) {
                tasks::spawn(scope, progress.task.name(), || {
                    if !self.perform_rest(progress, host, feed, &at_work) {
                        has_stopped.with(|stopped| *stopped = true);
                    }
                });
            }
        });
        !has_stopped.into_inner()
    }

    /// Returns false if the engine has stopped, perhaps before it could give the task a client.
    /// Each task shares `at_work` for as long as it may call the engine.
    fn perform_rest(
        &self,
        progress: &Progress<'_>,
        host: &Host<'_>,
        feed: Option<&Feed>,
        at_work: &RwLock<()>,
    ) -> bool {
        let working = at_work.read();
        let mut client = Client::new(host, self.settings, feed);
        // How many more operations it tries, once it knows that the engine has stopped.
        let mut left = client.is_none().then_some(0);
        while left != Some(0)
            && let Some(operation) = progress.begin_next()
        {
            sometimes!("a backend goes on using a stopped engine", left.is_some());
            let goes_on = operation.run(|what| self.perform_one(what, host, &mut client));
            left = match left {
                _ if client.is_none() => Some(0),
                Some(left) => Some(left - 1),
                None => (!goes_on).then_some(self.settings.operations_after_stop),
            };
        }
        drop(working);
        // A stop must end every wait by itself. To release our pins first would hide that it had not.
        if host.judge.has_stopped() {
            drop(at_work.write());
        }
        if let Some(client) = &mut client {
            client.let_go();
        }
        left.is_none()
    }

    /// Performs the operations that concern the whole process, and leaves the rest to the client.
    fn perform_one(
        &self,
        operation: &Operation,
        host: &Host<'_>,
        client: &mut Option<Client<'_>>,
    ) -> bool {
        match *operation {
            Operation::Damage { target, file, harm, depth } => {
                self.damage.with(|damage| *damage = Some(Damage { target, file, harm, depth }));
                true
            }
            Operation::Misopen { how, which } => {
                self.misopen.with(|misopen| *misopen = Some((how, which)));
                true
            }
            Operation::ShutDown { keep_backend, abruptly } => {
                if !keep_backend {
                    *client = None;
                }
                if abruptly {
                    drop(host.take());
                } else {
                    let has_succeeded = host.shut_down();
                    sometimes!(
                        "an engine is shut down while it is in use",
                        has_succeeded && keep_backend
                    );
                }
                false
            }
            _ => client.as_mut().is_some_and(|client| client.perform(operation)),
        }
    }
}
