//! What a program of the benchmark is, whichever library it is built on.

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// All threads but one store to two variables. That one must see both stores or neither.
    Reorder,
    /// All threads but one take two locks in turn. That one looks between the stages.
    Twostage,
}

#[derive(Clone, Copy)]
pub struct Program {
    pub shape: Shape,
    pub threads: usize,
}
