//! Passes that edit the decisions: preemptions, faults, draws, and what a crash lost.

use super::Shrinker;
use crate::decision::Action;

/// Above this many decisions, only deleting them is worth the runs.
const FEW: usize = 24;

impl Shrinker<'_> {
    pub(super) fn delete_decisions(&mut self) {
        // Faults hide among thousands of switches, so each kind goes by itself.
        let kinds: [fn(&Action) -> bool; 2] = [|it| !it.is_scheduling(), Action::is_scheduling];
        for is_of_kind in kinds {
            self.delete_in_chunks(
                |it| it.best.outcome.decisions.iter().filter(|it| is_of_kind(&it.action)).count(),
                |shrinker, doomed| {
                    let (mut kept, mut index) = (shrinker.best.outcome.decisions.clone(), 0..);
                    kept.retain(|it| {
                        !is_of_kind(&it.action)
                            || index.next().is_some_and(|it| !doomed.contains(&it))
                    });
                    shrinker.try_decisions(kept)
                },
            );
        }
    }

    /// Tries a whole lost write for a torn one, and one switch in place of two in a row.
    pub(super) fn simplify_decisions(&mut self) {
        let mut index = 0;
        while let Some(decision) = self.best.outcome.decisions.get(index) {
            let mut edited = self.best.outcome.decisions.clone();
            match (&decision.action, edited.get(index + 1).map(|next| next.action.clone())) {
                (Action::LoseSector(_), Some(Action::LoseSector(1..))) if edited.len() < 4096 => {
                    edited[index].action = Action::Lose;
                    let torn = edited[index..].iter().take_while(|it| it.scope == decision.scope);
                    index += torn.take_while(|it| it.position == decision.position).count() - 1;
                    self.try_decisions(edited);
                }
                (Action::Switch(_), Some(next)) if next.is_scheduling() && edited.len() <= FEW => {
                    edited[index].action = next;
                    edited.remove(index + 1);
                    self.try_decisions(edited);
                }
                (&Action::Draw(value @ 2..), _) if edited.len() <= FEW => {
                    edited[index].action = Action::Draw(value / 2);
                    self.try_decisions(edited);
                }
                _ => {}
            }
            index += 1;
        }
    }
}
