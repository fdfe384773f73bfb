//! What a search runs: scenarios, defects, and a forced profile, strategy or settings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::choose::{Conditions, NamedStrategy, Plan, original_of};
use crate::scenario::{AnyCase, AnyScenario, Door, Settings, Suite, Value, find_defect, find_mark};
use crate::vocabulary::{Error, Profile};

/// A subject as a person names it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Choice {
    /// `None` stands for the usual scenarios.
    pub(crate) scenario: Option<String>,
    pub(crate) defects: Vec<String>,
    /// `None` lets each machine keep its own.
    pub(crate) profile: Option<Profile>,
    pub(crate) forced: Vec<(String, String)>,
    /// `None` lets each seed pick.
    pub(crate) strategy: Option<String>,
    /// Every seed runs a second time, traced, and must give the same run.
    pub(crate) runs_twice: bool,
    /// The marks that the campaign has learnt to be rare, besides those that the suite names.
    pub(crate) rare_marks: Vec<String>,
}

pub(crate) struct Subject {
    /// They take turns by seed.
    pub(crate) scenarios: Vec<Arc<dyn AnyScenario>>,
    pub(crate) conditions: Conditions,
    pub(crate) forced: Settings,
    pub(super) strategy: Option<&'static NamedStrategy>,
    pub(super) runs_twice: bool,
    pub(super) rare_marks: Vec<&'static str>,
}

impl Subject {
    pub(crate) fn new(suite: &Suite, choice: &Choice) -> Result<Self, Error> {
        let usual = suite.scenarios.iter().filter(|(_, is_usual)| *is_usual);
        let mut scenarios: Vec<_> = usual.map(|(scenario, _)| Arc::clone(scenario)).collect();
        if choice.scenario.is_some() || scenarios.is_empty() {
            scenarios = vec![suite.find(choice.scenario.as_deref().unwrap_or("default"))?];
        }
        let defects =
            choice.defects.iter().map(|name| find_defect(name)).collect::<Result<_, _>>()?;
        let conditions = Conditions { defects, profile: choice.profile };
        let mut forced = Settings::new();
        for (key, text) in &choice.forced {
            let value = parse_setting(text);
            check_setting(&scenarios, key, &value)?;
            forced.insert(key.clone(), value);
        }
        let strategy = choice.strategy.as_deref().map(NamedStrategy::find).transpose()?;
        let rare_marks = suite.rare_marks.iter().chain(&choice.rare_marks);
        let rare_marks = rare_marks.map(|name| find_mark(name)).collect::<Result<_, _>>()?;
        let runs_twice = choice.runs_twice;
        Ok(Subject { scenarios, conditions, forced, strategy, runs_twice, rare_marks })
    }

    /// The scenarios of a suite all have the same.
    pub(super) fn door(&self) -> &Door {
        self.scenarios[0].door()
    }

    pub(super) fn plan(&self, seed: u64) -> Plan {
        Plan::seeded(seed, self.strategy, &self.conditions)
    }

    pub(super) fn scenario(&self, turn: u64) -> Arc<dyn AnyScenario> {
        Arc::clone(&self.scenarios[(turn % self.scenarios.len() as u64) as usize])
    }

    pub(super) fn case(&self, seed: u64) -> Result<Arc<dyn AnyCase>, String> {
        let seed = original_of(seed);
        let scenario = self.scenario(seed);
        let bytes = scenario.seed_bytes(seed);
        scenario.case_from_bytes(&bytes, &self.forced)
    }
}

/// A forced value is JSON, or else a bare word.
fn parse_setting(text: &str) -> Json {
    let is_integer = text.parse::<u128>().is_ok() || text.parse::<i128>().is_ok();
    match serde_json::from_str::<Json>(text) {
        // JSON has rounded an integer of more than 64 bits. As a word, it keeps its digits.
        Ok(json) if is_integer && json.is_f64() => Json::from(text),
        Ok(json) => json,
        Err(_) => Json::from(text),
    }
}

/// Checks that some scenario has the setting, and that all which do accept the value.
fn check_setting(scenarios: &[Arc<dyn AnyScenario>], key: &str, value: &Json) -> Result<(), Error> {
    let mut known = Settings::new();
    for scenario in scenarios {
        let mut case = Arc::clone(scenario).empty_case().plain();
        known.extend(case.named_settings());
        if let Some(setting) = case.settings.field_mut(key) {
            *setting = Value::from_json(value);
            let built = Arc::clone(scenario).case_from_plain(&case);
            built.map_err(|cause| Error::BadSetting(format!("{key}={value}: {cause}")))?;
        }
    }
    if known.contains_key(key) {
        Ok(())
    } else {
        Err(Error::unknown("setting", key, known.keys().map(String::as_str)))
    }
}
