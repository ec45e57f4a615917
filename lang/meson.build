lang_sources = files(
  'base/arena.c',
  'base/table.c',
  'base/text.c',
  'syntax/colours.c',
  'syntax/cursor.c',
  'syntax/diagnostics.c',
  'syntax/expression.c',
  'syntax/lexer.c',
  'syntax/literal.c',
  'syntax/parser.c',
  'syntax/source.c',
  'syntax/statement.c',
)
