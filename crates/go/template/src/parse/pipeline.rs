//! Reads pipelines, commands and operands.

use rutter_value::Text;
use rutter_value::strconv::{quote, unquote};

use super::lexer::{Kind, Token, is_space};
use super::{Parsed, Parser, number};
use crate::program::{Expr, ExprId, ExprKind, Number, Span};

impl Kind {
    #[inline]
    fn starts_operand(self) -> bool {
        self == Kind::LeftParen || (Kind::Dot as u8..=Kind::Nil as u8).contains(&(self as u8))
    }
}

impl Parser<'_> {
    /// Reads a pipeline that starts with `first`, and the delimiter or parenthesis that ends it.
    pub(super) fn pipeline(&mut self, first: Token, context: &str) -> Parsed<ExprId> {
        let pipe = self.push(ExprKind::Nil, first.start, Span::default());
        let (mut token, assigns) = self.declarations(first, context)?;
        let variables = (self.program.exprs.len() as u32 - pipe - 1) as u8;
        let mut stages = 0;
        let mut constant_stage = None;
        while !matches!(token.kind, Kind::Close | Kind::RightParen) {
            if !token.kind.starts_operand() {
                return Err(self.unexpected(token, context));
            }
            stages += 1;
            if stages > 1 && !matches!(token.kind, Kind::Identifier | Kind::Field | Kind::Variable | Kind::LeftParen) {
                constant_stage.get_or_insert(stages);
            }
            token = self.command(token)?;
        }
        if stages == 0 {
            return Err(self.error(format!("missing value for {context}")));
        }
        if let Some(stage) = constant_stage {
            return Err(self.error(format!("non executable command in pipeline stage {stage}")));
        }
        self.finish(pipe, ExprKind::Pipe { variables, assigns });
        Ok(pipe)
    }

    /// Reads `$a :=`, `$a =` or `$a, $b :=`. Returns the token after them, and whether they assign.
    #[inline]
    fn declarations(&mut self, mut token: Token, context: &str) -> Parsed<(Token, bool)> {
        let mut is_first = true;
        while token.kind == Kind::Variable {
            let after_variable = self.lexer.cursor;
            let operator = self.lexer.next().kind;
            if !matches!(operator, Kind::Declare | Kind::Assign | Kind::Comma) {
                self.lexer.cursor = after_variable;
                break;
            }
            let variable = self.scope.declare(self.lexer.text(token));
            self.push(ExprKind::Variable(variable), token.start, Span::default());
            if operator == Kind::Comma && !(context == "range" && is_first) {
                return Err(self.error(format!("too many declarations in {context}")));
            }
            token = self.lexer.next();
            is_first = false;
            if operator != Kind::Comma {
                return Ok((token, operator == Kind::Assign));
            }
            if !matches!(token.kind, Kind::Variable | Kind::Close) {
                return Err(self.error("range can only initialize variables"));
            }
        }
        Ok((token, false))
    }

    /// Reads a command. Returns the first token of the next one, or the end of the pipeline.
    #[inline]
    fn command(&mut self, mut token: Token) -> Parsed<Token> {
        let command = self.push(ExprKind::Nil, token.start, Span::default());
        let mut arguments = 0;
        loop {
            self.operand(token)?;
            let is_spaced = self.lexer.rest().first().is_some_and(|&byte| is_space(byte));
            token = self.lexer.next();
            if !(is_spaced && token.kind.starts_operand()) {
                break;
            }
            arguments += 1;
        }
        self.finish(command, ExprKind::Command { arguments });
        match token.kind {
            Kind::Close | Kind::RightParen => Ok(token),
            Kind::Pipe => Ok(self.lexer.next()),
            _ => Err(self.unexpected(token, "operand")),
        }
    }

    #[inline]
    fn operand(&mut self, token: Token) -> Parsed<()> {
        let (id, takes_fields) = self.term(token)?;
        let after_term = self.lexer.cursor.at;
        self.lexer.pass_fields();
        let fields =
            Span::new(if token.kind == Kind::Field { token.start as usize } else { after_term }, self.lexer.cursor.at);
        if takes_fields {
            self.program.exprs[id as usize].tail = fields;
        } else if !fields.is_empty() {
            return Err(self.error(format!("unexpected . after term {}", quote(self.lexer.text(token)))));
        }
        Ok(())
    }

    /// Returns the expression, and whether fields may follow it.
    #[inline]
    fn term(&mut self, token: Token) -> Parsed<(ExprId, bool)> {
        let text = self.lexer.text(token);
        let (kind, takes_fields) = match token.kind {
            Kind::LeftParen => return Ok((self.parenthesized()?, true)),
            Kind::Field => (ExprKind::Dot, true),
            Kind::Dot => return Ok((self.push(ExprKind::Dot, token.start, Span::default()), false)),
            Kind::Identifier => {
                let function = self.functions.find(text);
                (
                    ExprKind::Function(function.ok_or_else(|| {
                        self.error(format!("function {} not defined", quote(text)))
                            .with_kind(crate::ErrorKind::UndefinedFunction)
                    })?),
                    true,
                )
            }
            Kind::Variable => {
                let variable = self.scope.find(text);
                (
                    ExprKind::Variable(
                        variable.ok_or_else(|| self.error(format!("undefined variable {}", quote(text))))?,
                    ),
                    true,
                )
            }
            Kind::PlainString => (ExprKind::PlainString, false),
            Kind::String => {
                self.program.strings.push(self.unquote(token)?);
                (ExprKind::EscapedString(self.program.strings.len() as u32 - 1), false)
            }
            Kind::Number => (self.constant(number::number(text))?, false),
            Kind::Complex => (self.constant(number::complex(text))?, false),
            Kind::Character => (self.constant(number::character(text))?, false),
            Kind::Bool => (ExprKind::Bool(text == b"true"), false),
            _ => (ExprKind::Nil, false),
        };
        Ok((self.push(kind, token.start, Span { start: token.start, end: token.end }), takes_fields))
    }

    fn parenthesized(&mut self) -> Parsed<ExprId> {
        self.nested(|parser| {
            let first = parser.lexer.next();
            parser.pipeline(first, "parenthesized pipeline")
        })
    }

    fn constant(&mut self, number: Result<Number, String>) -> Parsed<ExprKind> {
        self.program.numbers.push(number.map_err(|message| self.error(message))?);
        Ok(ExprKind::Number(self.program.numbers.len() as u32 - 1))
    }

    pub(super) fn unquote(&self, token: Token) -> Parsed<Text> {
        unquote(self.lexer.text(token)).map(Text::from).ok_or_else(|| self.error("invalid syntax"))
    }

    #[inline]
    fn push(&mut self, kind: ExprKind, position: u32, tail: Span) -> ExprId {
        let id = self.program.exprs.len() as ExprId;
        self.program.exprs.push(Expr { kind, position, end: id + 1, tail });
        id
    }

    /// Completes an expression that was pushed before its children.
    #[inline]
    fn finish(&mut self, id: ExprId, kind: ExprKind) {
        let end = self.program.exprs.len() as ExprId;
        let expr = &mut self.program.exprs[id as usize];
        expr.kind = kind;
        expr.end = end;
    }
}
