// libFuzzer: any bytes decode and scan into tokens that are in order, inside the text and paired.
#include "lang/syntax/lexer.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_tokens(const Tokens *tokens, const Source *source) {
    uint32_t end = 0;
    for (int i = 0; i < tokens->list.count; i++) {
        const Token *token = &tokens->list.items[i];
        bool last = i == tokens->list.count - 1;
        if (token->offset < end || last != (token->kind == TOKEN_END) || last != (token->length == 0))
            abort();
        end = token->offset + token->length;
        if (end > source->length) abort();
        if (token->kind == TOKEN_OPEN_BRACE && token->closer &&
            (token->closer <= i || tokens->list.items[token->closer].kind != TOKEN_CLOSE_BRACE))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena arena = {0};
    Diagnostics diag = {.arena = &arena};
    Text messages = {0};
    const char *problem = NULL;
    const Source *source = source_decode(&arena, "fuzz.vp", (const char *)bytes, size, &problem);
    if (source) {
        Tokens tokens = lexer_scan(&arena, &diag, source);
        check_tokens(&tokens, source);
        diag_render(&diag, &messages);
    }
    if (!source && !problem) abort();
    text_free(&messages);
    arena_free(&arena);
    return 0;
}
