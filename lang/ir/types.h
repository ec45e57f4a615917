// The types of the IR's values, and of its buffers' cells.
#ifndef VPI_LANG_IR_TYPES_H
#define VPI_LANG_IR_TYPES_H

typedef enum { TYPE_VOID, TYPE_INT, TYPE_FLOAT, TYPE_DOUBLE, TYPE_STRING, TYPE_BUFFER, TYPE_STREAM } IrType;
// A LEVEL is a deep channel: a float from 0 to 255. The cells of a LIST are other buffers.
typedef enum { CELL_BYTE, CELL_LEVEL, CELL_INT, CELL_FLOAT, CELL_DOUBLE, CELL_LONG, CELL_LIST } CellType;

#endif
