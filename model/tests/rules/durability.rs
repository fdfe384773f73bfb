//! The log, checkpoints, recovery and the standby.

use pinfall_model::*;

use crate::fixtures::*;

pub(crate) fn histories() -> Vec<(Rule, Verdict)> {
    let ann = &ann();
    let checkpoint = |server: &mut Server<'_>, stored: Option<Vec<u8>>| {
        log(server, CHANGED, Effect::Nothing);
        make_durable(server, Position(30));
        server.checkpoint_completing(CHANGED, CHANGED, |_| stored.clone())
    };
    on_primary(|server| checkpoint(server, Some(CONTENT.to_vec()))).unwrap();
    vec![
        // The header says that it is safe, and the bytes say otherwise.
        (
            Rule::LOG_BEFORE_DATA,
            on_primary(|server| server.page_written(ann, PAGE, CREATED, (0, &CONTENT))),
        ),
        (
            Rule::LOG_BEFORE_DATA,
            on_primary(|server| {
                log(server, CHANGED, Effect::Truncate(vec![(FORK, 0)]));
                server.file_cut(ann, RELATION)
            }),
        ),
        (
            Rule::LOG_COMMITTED,
            on_primary(|server| {
                server.acknowledged(ann, CREATED).unwrap();
                server.acknowledged(ann, CHANGED)
            }),
        ),
        (Rule::CHECKPOINT_DURABLE, on_primary(|server| checkpoint(server, None))),
        (
            Rule::CHECKPOINT_AFTER_FAILURE,
            on_primary(|server| {
                server.suffered(Trouble::FailedDataSync);
                checkpoint(server, Some(CONTENT.to_vec()))
            }),
        ),
        (Rule::RECOVERY_PREFIX, on_primary(|server| server.log_ends(Position(0)))),
        (
            Rule::LOG_IMAGE,
            on_primary(|server| {
                checkpoint(server, Some(CONTENT.to_vec())).unwrap();
                // The record of a hint's image is the only one here that holds the page.
                server.logged(ann, Position(30), &[0, 7, 7, 7, 7]).unwrap();
                let early = server.page_written(ann, PAGE, CHANGED, (0, &CONTENT));
                make_durable(server, Position(35));
                server.page_written(ann, PAGE, CHANGED, (0, &CONTENT)).unwrap();
                early
            }),
        ),
        (
            Rule::RECOVERY_ERASED,
            on_primary(|server| {
                server.log_ends(CREATED).unwrap();
                server.log_resumes(ann, |start, _| start == CREATED)
            }),
        ),
        // The record's end was torn off, and its head is still there.
        (
            Rule::RECOVERY_ERASED,
            on_primary(|server| {
                server.log_ends(CREATED).unwrap();
                server.log_resumes(ann, |_, bytes| [1; 9].starts_with(bytes))
            }),
        ),
        (Rule::LOCKS_CLEANUP, on_pool(|pool| pool.cleanup_waits(ann, BUFFER))),
        (Rule::RECOVERY_PREFIX, on_primary(|server| server.log_ends(Position(15)))),
        (
            Rule::STANDBY_READS,
            on(Site::Second, |server| {
                server.replaying(ann, CHANGED).unwrap();
                server.saw_page(ann, PAGE, &[0; 4]).unwrap();
                server.applied(ann, true).unwrap();
                server.saw_page(ann, PAGE, &[0; 4])
            }),
        ),
        (
            Rule::STANDBY_MINIMUM,
            on(Site::Second, |server| {
                make_durable(server, CHANGED);
                server.minimum_is_durable(CREATED);
                server.page_written(ann, PAGE, CHANGED, (0, &CONTENT))
            }),
        ),
        (
            Rule::STANDBY_SHIPPED,
            on(Site::Second, |server| {
                make_durable(server, CHANGED);
                server.stored(ann, CREATED).unwrap();
                server.stored(ann, CHANGED)
            }),
        ),
    ]
}
