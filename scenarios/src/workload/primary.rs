//! The life of a primary: set up, run through crashes and faults, and end by checking everything.

use pinfall::time::Duration;
use pinfall::{Faults, sometimes, thread};
use pinfall_core::{Engine, Error, Result};
use pinfall_model::{Moment, Relation, Role};
use pinfall_pool::workload::operation::Operation;
use pinfall_pool::workload::tasks;

use super::boot::{self, Boot, Ending};
use super::client::Client;
use super::feed::{Feed, Shipping};
use super::host::{Host, Server};
use super::script::Script;
use super::settings::Settings;
use super::{idle, shipper};
use crate::judge::{DIRECTORY, Judge};

/// Blocks that the set-up adds at once.
const BATCH_BLOCKS: u32 = 8;

/// Makes the relations that the case starts with, and shuts down, so that the pool starts cold.
pub(super) fn populate(judge: &Judge, settings: &Settings) {
    if settings.relations == 0 {
        return;
    }
    // The case's own pool may be too small for a batch, and background threads are no help.
    let mut roomy = judge.clone();
    roomy.settings.buffers = 2 * BATCH_BLOCKS;
    roomy.settings.pin_limit = Some(64);
    roomy.settings.io_workers = 0;
    roomy.settings.background_writer_interval = None;
    judge.machine.set_faults(Faults::none());
    let _ = judge.machine.boot(|| {
        let Ok(engine) = open(&roomy) else { return };
        let host = Host::new(&roomy, Server::Primary(engine));
        let Some(mut client) = Client::new(&host, settings, None) else { return };
        for relation in (0..settings.relations).map(|number| number as u8) {
            client.perform(&Operation::Create { relation });
            fill(&mut client, relation, 0, settings.blocks);
            for fork in [1, 2] {
                fill(&mut client, relation, fork, settings.other_fork_blocks);
            }
        }
        drop(client);
        host.finish();
        host.end(settings.background_threads() + 1);
    });
}

/// Does a part of the run that is not the work of the case's tasks.
fn outside_tasks<R>(settings: &Settings, part: impl FnOnce() -> R) -> R {
    if !settings.schedules_only_tasks {
        return part();
    }
    pinfall::set_up(|| {
        let result = part();
        // Threads that have just been started get as far as their first wait.
        thread::sleep(Duration::from_micros(100));
        result
    })
}

fn fill(client: &mut Client<'_>, relation: u8, fork: u8, blocks: u32) {
    for first in (0..blocks).step_by(BATCH_BLOCKS as usize) {
        let more = (blocks - first).min(BATCH_BLOCKS) as u8 - 1;
        client.perform(&Operation::Extend { relation, fork, more, write: true, ring: None });
        client.perform(&Operation::Commit);
        pinfall::progress();
    }
}

pub(super) fn run(judge: &Judge, script: &Script<'_>, feed: Option<&Feed>) {
    let open_and_drop = || open_unjudged(judge).map(drop);
    boot::until_done(judge, script, open_and_drop, |boot| run_process(judge, script, feed, boot));
}

fn run_process(judge: &Judge, script: &Script<'_>, feed: Option<&Feed>, boot: &Boot) -> Ending {
    let settings = script.settings;
    let engine = match outside_tasks(settings, || open(judge)) {
        Ok(engine) => engine,
        Err(ending) => return ending,
    };
    boot.begin_serving();
    let host = Host::new(judge, Server::Primary(engine));
    let work = || {
        script.perform(&host, None)
            && outside_tasks(settings, || conclude(&host, settings, boot, feed.is_some()))
    };
    let has_worked = match feed {
        None => work(),
        Some(feed) => thread::scope(|scope| {
            feed.set_shipping(Shipping::On);
            tasks::spawn(scope, "shipper", || shipper::run(&host, feed));
            let has_worked = work();
            feed.set_shipping(if has_worked { Shipping::Draining } else { Shipping::Off });
            has_worked
        }),
    };
    outside_tasks(settings, || end(host, script, has_worked))
}

/// Ends a process whose backends have all gone.
pub(super) fn end(host: Host<'_>, script: &Script<'_>, has_worked: bool) -> Ending {
    let ending = if host.is_closed() {
        Ending::Closed
    } else if has_worked && host.finish() {
        Ending::Finished
    } else {
        stopped(host.judge)
    };
    host.end(script.threads());
    ending
}

/// How a process ends whose engine has stopped.
pub(super) fn stopped(judge: &Judge) -> Ending {
    let is_for_rot = judge.ask(|server, _| server.has_stopped_for_rot()) == Some(true);
    if is_for_rot { Ending::Rotten } else { Ending::Stopped }
}

fn open(judge: &Judge) -> Result<Engine, Ending> {
    open_unjudged(judge).map_err(|error| failed_to_open(judge, &error))
}

/// Judges the error of an open, which is the first call of its process.
pub(super) fn failed_to_open(judge: &Judge, error: &Error) -> Ending {
    judge.check_error(Moment::default(), error);
    if matches!(error, Error::CorruptPage(_)) { Ending::Rotten } else { Ending::Stopped }
}

/// Leaves an error for the caller to judge.
pub(super) fn open_unjudged(judge: &Judge) -> Result<Engine> {
    judge.starting(Role::Primary);
    let had_torn_page = judge.disk_has_torn_page();
    let engine = Engine::open(DIRECTORY, judge.settings.clone())?;
    sometimes!("recovery repairs a torn page", had_torn_page && !judge.disk_has_torn_page());
    let relations: Vec<_> = engine.backend().relations().iter().map(|id| Relation(id.0)).collect();
    judge.check(|server, _| {
        server.opened();
        server.saw_relations(&relations)
    });
    pinfall::progress();
    Ok(engine)
}

/// Switches the faults off, perhaps idles, and reads everything. Returns false if the engine has
/// stopped or been closed.
pub(super) fn conclude(
    host: &Host<'_>,
    settings: &Settings,
    boot: &Boot,
    is_shipping: bool,
) -> bool {
    host.judge.machine.set_faults(Faults::none());
    let Some(mut client) = Client::new(host, settings, None) else { return false };
    if !boot.is_last && !client.leave_something_to_check() {
        return false;
    }
    if settings.idles && !boot.is_last {
        idle::rest(host, is_shipping);
    }
    client.verify_all()
}
