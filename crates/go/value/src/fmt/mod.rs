//! Go's `fmt` package. Printing fails only on a limit, as for a value that contains itself.

mod directive;
mod printer;
mod scalar;

use crate::limits::Exceeded;
use crate::{Text, Value};
use printer::Printer;

/// Appends `%v` of a value.
#[inline]
pub fn push(out: &mut Vec<u8>, value: &Value) -> Result<(), Exceeded> {
    match value {
        Value::Str(text) => out.extend_from_slice(text),
        Value::Int(number) | Value::Int64(number) => {
            out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes())
        }
        _ => Printer::new(out).operand(value, 'v')?,
    }
    Ok(())
}

/// `%v` of a value.
pub fn display(value: &Value) -> Result<Text, Exceeded> {
    value.as_text().map_or_else(|| sprint(std::slice::from_ref(value)), |text| Ok(text.clone()))
}

/// Go's `Sprint`: a space goes between operands when neither is a string.
pub fn sprint(operands: &[Value]) -> Result<Text, Exceeded> {
    build(|printer| {
        operands.iter().enumerate().try_for_each(|(index, operand)| {
            if index > 0 && operand.as_text().is_none() && operands[index - 1].as_text().is_none() {
                printer.write(" ");
            }
            printer.operand(operand, 'v')
        })
    })
}

/// Go's `Sprintln`.
pub fn sprintln(operands: &[Value]) -> Result<Text, Exceeded> {
    build(|printer| {
        for (index, operand) in operands.iter().enumerate() {
            printer.write(if index > 0 { " " } else { "" });
            printer.operand(operand, 'v')?;
        }
        printer.write("\n");
        Ok(())
    })
}

/// Go's `Sprintf`.
pub fn sprintf(format: &[u8], operands: &[Value]) -> Result<Text, Exceeded> {
    build(|printer| directive::print_format(printer, format, operands))
}

fn build(print: impl FnOnce(&mut Printer) -> Result<(), Exceeded>) -> Result<Text, Exceeded> {
    let mut out = Vec::with_capacity(64);
    print(&mut Printer::new(&mut out))?;
    Ok(out.into())
}
