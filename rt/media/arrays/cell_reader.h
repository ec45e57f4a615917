// The lines and cells of a table in a text file, for the readers of .csv and .cube.
#ifndef VPI_RT_MEDIA_ARRAYS_CELL_READER_H
#define VPI_RT_MEDIA_ARRAYS_CELL_READER_H

#include "lang/base/encoding.h"
#include "lang/base/text.h"
#include "rt/error.h"

#include <stdint.h>
#include <stdio.h>

enum { LINES_PIECE = 1 << 12, CELL_MOST_BYTES = 400 };

// Set the first three, zero the rest, and free `line` at the end.
typedef struct {
    FILE *file;
    const char *name;
    Error *error;
    Text line;
    int64_t number;       // of that line, from 1
    int64_t latest_empty; // of the lines before it, unless that sets a comment apart; 0 for none
    bool failed;
    TextDecoder decoder;
    char bytes[LINES_PIECE], text[TEXT_DECODER_GROWTH * LINES_PIECE];
    size_t undecoded, at, length;
} LineReader;

// Moves to the next line that has a cell, past comments and empty rows. False at the end, or with `failed`.
bool lines_next(LineReader *lines);
// Sets "NAME:LINE: column COLUMN: ...", without the column if that is 0. Always returns false.
bool lines_fail(const LineReader *lines, int64_t line, int64_t column, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// What parts the line's cells: ';', ',', '\t', ' ' for any blanks, or 0 when it has only one.
char row_separator(const char *line);

// Set the first two, and zero the rest.
typedef struct {
    const char *at;
    char separator;
    int64_t column; // of the cell, from 1
    bool quoted;
    char cell[CELL_MOST_BYTES + 1]; // without quotes or padding; one that is too long ends in dots
} Row;

// Moves to the next cell that is not empty.
bool row_next(Row *row);
// Whether the whole text is a number.
bool cell_number(const char *cell, float *value);
// Says why the row's cell is no number. Always returns false.
bool cell_refuse(const LineReader *lines, int64_t line, const Row *row);

#endif
