// Every operation of the IR. `var` is the variable that an instruction writes and `from` the one it reads.
#ifndef VPI_LANG_IR_OPS_H
#define VPI_LANG_IR_OPS_H

enum {
    IS_PURE = 1,     // a total function of its arguments, so it may be computed anywhere
    IS_DEFINING = 2, // replaces all of `var`
    IS_EFFECT = 4,   // must happen even when no variable shows it
    IS_HOST = 8,     // cannot be part of a kernel
    GIVES_INT = 16,  // without a GIVES flag, a pure result has the type of the last argument
    GIVES_FLOAT = 32,
    GIVES_DOUBLE = 64,
};

// name, flags, rough cost in simple operations, spelling in C where it is an operator or a call
#define IR_OPS(X)                                                                                         \
    X(CONST, 0, 0, "") /* imm; in no region */                                                            \
    X(IV, 0, 0, "")    /* counts from 0 along dimension imm of the block `target`; in no region */        \
    X(ADD, IS_PURE, 1, "+")                                                                               \
    X(SUB, IS_PURE, 1, "-")                                                                               \
    X(MUL, IS_PURE, 1, "*")                                                                               \
    X(DIV, IS_PURE, 4, "/")                                                                               \
    X(MOD, IS_PURE, 8, "%")                                                                               \
    X(AND, IS_PURE, 1, "&")                                                                               \
    X(OR, IS_PURE, 1, "|")                                                                                \
    X(XOR, IS_PURE, 1, "^")                                                                               \
    X(SHL, IS_PURE, 1, "<<")                                                                              \
    X(SHR, IS_PURE, 1, ">>")                                                                              \
    X(EQ, IS_PURE | GIVES_INT, 1, "==")                                                                   \
    X(NE, IS_PURE | GIVES_INT, 1, "!=")                                                                   \
    X(LT, IS_PURE | GIVES_INT, 1, "<")                                                                    \
    X(LE, IS_PURE | GIVES_INT, 1, "<=")                                                                   \
    X(MIN, IS_PURE, 1, "")                                                                                \
    X(MAX, IS_PURE, 1, "")                                                                                \
    X(ABS, IS_PURE, 1, "vp_fabs")                                                                         \
    X(NEGATE, IS_PURE, 1, "") /* not for ints */                                                          \
    X(SELECT, IS_PURE, 1, "")                                                                             \
    X(TO_FLOAT, IS_PURE | GIVES_FLOAT, 1, "")                                                             \
    X(TO_DOUBLE, IS_PURE | GIVES_DOUBLE, 1, "")                                                           \
    X(TO_INT, IS_PURE | GIVES_INT, 2, "vp_trunc")                                                         \
    X(TO_BYTE, IS_PURE | GIVES_INT, 3, "vp_byte")                                                         \
    X(WRAP, IS_PURE, 1, "") /* to 32 bits */                                                              \
    X(FLOOR, IS_PURE, 2, "vp_ffloor")                                                                     \
    X(CEIL, IS_PURE, 2, "vp_fceil")                                                                       \
    X(SQRT, IS_PURE, 6, "vp_sqrt")                                                                        \
    X(EXP, IS_PURE, 25, "vp_exp")                                                                         \
    X(LOG, IS_PURE, 25, "vp_log")                                                                         \
    X(SIN, IS_PURE, 30, "vp_sin")                                                                         \
    X(COS, IS_PURE, 30, "vp_cos")                                                                         \
    X(TAN, IS_PURE, 40, "vp_tan")                                                                         \
    X(POW, IS_PURE, 70, "vp_pow")                                                                         \
    X(NEAR_POW, IS_PURE, 22, "vp_near_pow") /* x, y, the most that x is; see pass_near */                 \
    X(ATAN2, IS_PURE, 40, "vp_atan2")                                                                     \
    X(HYPOT, IS_PURE, 15, "vp_hypot")                                                                     \
    X(HASH, IS_PURE, 10, "vp_hash")                                                                       \
    X(UNIT, IS_PURE | GIVES_FLOAT, 3, "vp_unit")                                                          \
    X(SPAN, IS_PURE, 2, "vp_span")                                                                        \
    X(INSIDE, IS_PURE, 1, "")                     /* index, size */                                       \
    X(EDGE, IS_PURE, 2, "vp_edge")                /* index, size, border */                               \
    X(NEIGHBOUR, IS_PURE, 0, "")                  /* see neighbour_code */                                \
    X(SAME, IS_PURE | IS_HOST | GIVES_INT, 4, "") /* whether two strings are */                           \
    X(GET, 0, 0, "")                                                                                      \
    X(SET, IS_DEFINING, 0, "")                                                                            \
    X(FOLD, 0, 1, "")            /* var = var `fold` argument */                                          \
    X(LOAD, 0, 1, "")            /* guard, indexes; 0 where the guard is */                               \
    X(STORE, 0, 1, "")           /* guard, indexes, value */                                              \
    X(UPDATE, 0, 4, "")          /* as STORE, but cell = cell `fold` value */                             \
    X(NEW, IS_DEFINING, 16, "")  /* sizes */                                                              \
    X(COPY, IS_DEFINING, 16, "") /* a buffer or a stream */                                               \
    X(DROP, IS_DEFINING | IS_HOST, 0, "")                                                                 \
    X(SIZE, IS_HOST, 0, "")                  /* dimension imm of a buffer, or a StreamFact */             \
    X(CONVERT, IS_DEFINING | IS_HOST, 0, "") /* tags: between lists of RGB and of YUV planes */           \
    X(SETTLE, IS_HOST, 0, "")                /* adds a buffer of doubles to one of floats */              \
    X(KEEP, IS_DEFINING | IS_HOST, 0, "")    /* a result of the block `target`, as one cell */            \
    X(PUT, IS_HOST, 0, "")                   /* index: the buffer `from` into the list `var` */           \
    X(PICK, IS_DEFINING | IS_HOST, 0, "")    /* index: that of the list `from`, or none */                \
    X(FORMAT, IS_HOST, 0, "")                /* imm is the string's slot; see pass_strings */             \
    X(TEXT, IS_DEFINING | IS_HOST, 0, "")    /* a mask of letters; with imm, after font, size, margin */  \
    X(PRINT, IS_EFFECT, 8, "")               /* or to the RowTable imm: names and values, or rows */      \
    X(SAY, IS_EFFECT | IS_HOST, 0, "")       /* a word of the line that the next PRINT ends */            \
    X(SCAN, IS_EFFECT | IS_HOST, 0, "")      /* ScanKind imm from standard input; name, index or -1 */    \
    X(FAIL, IS_EFFECT, 0, "")                /* the arguments, joined, are the message */                 \
    X(IF, 0, 1, "")                                                                                       \
    X(SCOPE, 0, 0, "")                                                                                    \
    X(EXIT, IS_EFFECT, 0, "")  /* to the end of the scope `target` */                                     \
    X(LOOP, 0, 1, "")          /* until an EXIT */                                                        \
    X(BLOCK, 0, 1, "")         /* four counts, then the GPU's percentage or -1 */                         \
    X(DEFER, IS_EFFECT, 8, "") /* a kernel records the arguments; the evaluator runs the body later */    \
    X(INPUT, IS_DEFINING | IS_HOST, 0, "")  /* imm is 4 * input + plane */                                \
    X(ARGUMENT, IS_HOST, 0, "")             /* imm is PORT_PARTS * input + part */                        \
    X(RESULT, IS_EFFECT | IS_HOST, 0, "")   /* the arguments are the parts of result imm */               \
    X(GIVE, IS_EFFECT | IS_HOST, 0, "")     /* imm is 4 * port + plane, for an OUTPUT or a PORT */        \
    X(OUTPUT, IS_EFFECT | IS_HOST, 0, "")   /* writes the image or array of port imm to that output */    \
    X(DRAIN, IS_EFFECT | IS_HOST, 0, "")    /* writes every stream that was given */                      \
    X(BLANK, IS_DEFINING | IS_HOST, 0, "")  /* width, height, frames, fps; like any `from` */             \
    X(REPEAT, IS_DEFINING | IS_HOST, 0, "") /* the stream `from`, looping if imm */                       \
    X(FRAMES, IS_DEFINING | IS_HOST, 0, "") /* a recipe that runs the body on each frame of `from` */     \
    X(TAKE, IS_DEFINING | IS_HOST, 0, "")   /* plane imm of the current frame of `from` */                \
    X(TAGS, IS_HOST, 0, "")                 /* of that frame, or of input imm; a GIVE may take them */    \
    X(EDIT, IS_DEFINING | IS_HOST, 0, "")   /* doubles: the EditKind imm of the stream `from` */          \
    X(APPEND, IS_HOST, 0, "")               /* overlap: the stream `from` goes after the stream `var` */  \
    X(FRAME_AT, IS_HOST, 0, "") /* seconds: the number of the frame of `from` that is shown then */       \
    X(FETCH, IS_DEFINING | IS_HOST, 0, "") /* number: that frame of `from`, as a list; see FETCH_DEEP */  \
    X(OFFER, IS_EFFECT | IS_HOST, 0, "")   /* the list `from` is what block imm is given on this frame */ \
    X(SKIP, IS_EFFECT | IS_HOST, 0, "")    /* this frame is not to be written */                          \
    X(FRAME, IS_HOST, 0, "")                                                                              \
    X(TIME, IS_HOST, 0, "")                                                                               \
    X(MOUSE, IS_HOST, 0, "")              /* component imm */                                             \
    X(PORT, IS_DEFINING | IS_HOST, 0, "") /* the stream of what a recipe gives to port imm */             \
    X(JOIN, IS_EFFECT | IS_HOST, 0, "")   /* finishes the recipe of `target` and takes its variables */

typedef enum {
#define X(name, flags, cost, spelling) OP_##name,
    IR_OPS(X)
#undef X
} Op;

// LINE moves to the line of the tick that is its index, and gives 0 when there is none. END checks that the
// line has no more values.
typedef enum { SCAN_LINE, SCAN_END, SCAN_BOOL, SCAN_CHAR, SCAN_INT, SCAN_FLOAT } ScanKind;

// The first three are those of its first frame, and the last two are floats.
typedef enum { FACT_WIDTH, FACT_HEIGHT, FACT_TAGS, FACT_FRAMES, FACT_FPS, FACT_DURATION } StreamFact;

// A cut has its ends, its step and its speed, and a resampling its rate. An APPEND is a join.
typedef enum { EDIT_CUT, EDIT_RESAMPLE, EDIT_JOIN } EditKind;

// The bits of a FETCH's imm. One without a `from` takes what is offered so many frames later, by the OFFER
// whose number is its second argument.
enum { FETCH_DEEP = 1, FETCH_ALPHA = 2 };

// The bits of a CONVERT's imm. Deep is said of the RGB. On the way to YUV, the list may go on with the planes
// that the image had, from item CONVERT_ORIGIN.
enum { CONVERT_TO_YUV = 1, CONVERT_DEEP = 2, CONVERT_UNCLAMPED = 4, CONVERT_ORIGIN = 3 };

typedef struct {
    unsigned flags;
    int cost;
    const char *spelling;
} OpInfo;

extern const OpInfo op_info[];

#endif
