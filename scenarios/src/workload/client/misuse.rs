//! Calls that the engine must refuse, each with its own error, and that must change nothing.

use pinfall_core::{Engine, Error, Fork, LogPosition, Result, Standby};
use pinfall_pool::workload::operation::Misuse;

use super::state::Client;
use crate::judge::DIRECTORY;

fn is_bad_request(error: &Error) -> bool {
    matches!(error, Error::BadRequest(_))
}

impl Client<'_> {
    pub(super) fn misuse(&mut self, how: Misuse, relation: u8, block: u8) -> Result<()> {
        let what = format!("{how:?}");
        let judge = self.judge;
        let id = self.settings.relation_id(relation);
        match how {
            Misuse::EmptyChange => {
                self.refuse(&what, || self.backend.change().log(), is_bad_request)
            }
            Misuse::StrayEdit | Misuse::EditPastPage => {
                let Some(pin) = self.pin(relation, block, None)? else { return Ok(()) };
                let mut page = pin.lock_exclusive();
                let last = page.bytes().len() - 1;
                let change = if how == Misuse::StrayEdit {
                    self.backend.change().write_more(0, b"no").write(&mut page, 0, b"ok")
                } else {
                    self.backend.change().write(&mut page, 0, b"ok").write_more(last, b"no")
                };
                self.refuse(&what, || change.log(), is_bad_request)?;
                drop(page);
                self.look_at(pin.page(), pin, false);
                Ok(())
            }
            Misuse::CommitPastEnd => judge.expect_refusal(
                &what,
                self.backend.commit(LogPosition(u64::MAX)),
                is_bad_request,
            ),
            Misuse::TruncateWhileOpen => {
                let _open = self.open(relation, None)?;
                let truncate = || self.backend.truncate(id, &[(Fork::Main, 0)]);
                self.refuse(
                    &what,
                    truncate,
                    |error| matches!(error, Error::RelationInUse(it) if *it == id),
                )
            }
            Misuse::DropWhilePinned => {
                let Some(_pin) = self.pin(relation, block, None)? else { return Ok(()) };
                let drop = || self.backend.drop_relations(&[id]);
                self.refuse(
                    &what,
                    drop,
                    |error| matches!(error, Error::RelationInUse(it) if *it == id),
                )
            }
            Misuse::CleanupWhilePinned => {
                let Some(pin) = self.pin(relation, block, None)? else { return Ok(()) };
                let open = self.open(relation, None)?;
                let again = self.read(&open, Fork::Main, pin.page().block)?;
                let is_granted = again.try_lock_for_cleanup().is_some();
                judge.check(|server, actor| {
                    server.answered(actor, "answer to a try for a cleanup lock", false, is_granted)
                });
                judge.expect_refusal(
                    &what,
                    again.lock_for_cleanup(),
                    |error| matches!(error, Error::PinnedTwice(it) if *it == pin.page()),
                )
            }
            Misuse::ExtendByNone => {
                let added = self.open(relation, None)?.handle.extend_by(Fork::Main, 0)?.len();
                judge.check(|server, actor| {
                    server.answered(actor, "number of new blocks", 0, added)
                });
                Ok(())
            }
            // Our backend keeps the directory locked, even if the engine has been shut down.
            Misuse::OpenAgain => {
                let settings = judge.settings.clone();
                let opened = match block % 2 {
                    0 => Engine::open(DIRECTORY, settings).map(drop),
                    _ => Standby::open(DIRECTORY, settings).map(drop),
                };
                judge.expect_refusal(&what, opened, |error| matches!(error, Error::AlreadyOpen(_)))
            }
            Misuse::ShipFromFuture => {
                let server = self.host.server();
                let Some(engine) = server.as_ref().and_then(|it| it.primary()) else {
                    return Ok(());
                };
                let shipped = engine.ship_log(LogPosition(u64::MAX), 1);
                judge.expect_refusal(&what, shipped, |error| matches!(error, Error::LogGap { .. }))
            }
        }
    }
}
