// Bytes to UTF-8 with "\n" line ends, a piece at a time: for scripts, tables and a module's input.
#ifndef VPI_LANG_BASE_ENCODING_H
#define VPI_LANG_BASE_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes of UTF-8 that one byte can become.
enum { TEXT_DECODER_GROWTH = 3 };

// Zeroed is at the start of a text. It holds nothing to free.
typedef struct {
    const char *wide; // iconv's name for UTF-16 or UTF-32; NULL for UTF-8, with stray bytes as Windows-1252
    size_t unit;      // in bytes; 0 until the first piece has shown it
    bool begun, after_return;
} TextDecoder;

// Decodes the `*size` bytes into `text`, which has room for TEXT_DECODER_GROWTH times as many, and returns
// the length, or -1 when the system lacks the converter. Unless they are the `last`, part of a character may
// be left at the start of `bytes`, with its length in `*size`, for the next piece to follow.
ptrdiff_t text_decoder_run(TextDecoder *decoder, char *bytes, size_t *size, bool last, char *text);

// The size of the well-formed UTF-8 sequence at `bytes`, or 0.
uint32_t utf8_read(const char *bytes, size_t available, uint32_t *code);
// The length of the text, cut between characters to at most `most` bytes.
int utf8_fit(const char *text, int most);
// Turns a leading − or –, as documents write a negative number, into a hyphen.
void plain_minus(char *word);

#endif
