//! Kinds and notations, from the classes in `bayesift._columns._kinds`.

use arrow_array::cast::AsArray;
use pyo3::prelude::*;

use super::frames::PyFrame;
use super::runtime::InputError;
use crate::columns::kinds::{self, DateOrder, Decimal, Kind, Notation};

const DECIMALS: [(Option<&str>, Decimal); 4] = [
    (None, Decimal::Unsettled),
    (Some("in doubt"), Decimal::PointsInDoubt),
    (Some("point"), Decimal::Point),
    (Some("comma"), Decimal::Comma),
];
const ORDERS: [(Option<&str>, Option<DateOrder>); 3] = [
    (None, None),
    (Some("dmy"), Some(DateOrder::DayFirst)),
    (Some("mdy"), Some(DateOrder::MonthFirst)),
];

impl<'py> FromPyObject<'_, 'py> for Kind {
    type Error = PyErr;

    fn extract(kind: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let setting = |name: &str| kind.getattr(name)?.is_truthy();
        Ok(match kind.get_type().name()?.to_str()? {
            "NumberKind" => Self::Number,
            "FlagKind" => Self::Flag {
                blank_is_false: setting("blank_is_false")?,
            },
            "CategoryKind" => Self::Category {
                is_yes_or_no: setting("is_yes_or_no")?,
                has_na: setting("has_na")?,
            },
            "DateKind" => Self::Date {
                keeps_time: setting("keeps_time")?,
            },
            "TextKind" => Self::Text,
            other => return Err(InputError::new_err(format!("{other} is no kind of column"))),
        })
    }
}

impl<'py> FromPyObject<'_, 'py> for Notation {
    type Error = PyErr;

    fn extract(notation: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (decimal, order): (Option<String>, Option<String>) = notation.extract()?;
        Ok(Self {
            decimal: named(&DECIMALS, decimal)?,
            date_order: named(&ORDERS, order)?,
        })
    }
}

fn named<T: Copy>(choices: &[(Option<&str>, T)], name: Option<String>) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name.as_deref());
    found
        .map(|choice| choice.1)
        .ok_or_else(|| InputError::new_err(format!("{name:?} is no notation")))
}

fn name_of<T: PartialEq>(choices: &[(Option<&'static str>, T)], value: T) -> Option<&'static str> {
    choices.iter().find(|choice| choice.1 == value)?.0
}

/// The notation, with what is still open decided by the text among these cells.
#[pyfunction]
fn settle_notation(
    cells: &Bound<PyAny>,
    kinds: Vec<Kind>,
    notation: Notation,
) -> PyResult<(Option<&'static str>, Option<&'static str>)> {
    let frame = PyFrame::borrow(cells)?;
    let columns = frame
        .batches
        .iter()
        .flat_map(|batch| batch.columns().iter().zip(&kinds));
    let texts = columns.filter_map(|(array, &kind)| Some((kind, array.as_string_view_opt()?)));
    let texts =
        texts.flat_map(|(kind, array)| array.iter().flatten().map(move |text| (kind, text)));
    let settled = cells.py().detach(|| notation.settled(texts));
    Ok((
        name_of(&DECIMALS, settled.decimal),
        name_of(&ORDERS, settled.date_order),
    ))
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("BLANK_WORDS", kinds::BLANK_WORDS)?;
    module.add("DOUBTFUL_WORDS", kinds::DOUBTFUL_WORDS)?;
    module.add("YES_WORDS", kinds::YES_WORDS)?;
    module.add("NO_WORDS", kinds::NO_WORDS)?;
    module.add_function(wrap_pyfunction!(settle_notation, module)?)
}
