//! The points and polygons of an OBJ that arrives in pieces.

use mimique_core::Result;
use mimique_mesh::Mesh;

use super::read::Parser;

#[derive(Default)]
pub(crate) struct Surface {
    parser: Parser,
    /// The statement so far, after a line that ended in a backslash.
    continued: String,
}

impl Surface {
    /// Parses whole lines.
    pub fn add(&mut self, text: &str) -> Result<()> {
        for line in text.lines().map(str::trim_ascii) {
            self.parser.line += 1;
            let result = match line.strip_suffix('\\').filter(|_| !line.starts_with('#')) {
                Some(head) => {
                    self.continued.extend([head, " "]);
                    continue;
                }
                None if self.continued.is_empty() => self.parser.statement(line),
                None => self.parser.statement(&(std::mem::take(&mut self.continued) + line)),
            };
            result.map_err(|error| error.at(format!("line {}", self.parser.line)))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Mesh> {
        self.add("\n")?;
        Ok(self.parser.finish()?.mesh)
    }
}
