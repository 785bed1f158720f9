"""LaTeX as people write it, made into the LaTeX that math-core typesets."""

DEFINERS = r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|g?def|let)(?![A-Za-z])"
