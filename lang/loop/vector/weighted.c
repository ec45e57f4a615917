// Weighted sums of integers, whose terms may be taken in any order.
//
//     <0,0>p + 4 * <1,0>p
//
// is a dot product of each pair of neighbouring bytes, as they were loaded. In a separable stencil of 32-bit
// cells, such as a 5x5 box, every column has the same sum, one lane further on. So the first and the fifth
// are summed, and the three between are shuffled out of those.
#include "lang/loop/vector/weighted.h"

#include "lang/base/integer.h"
#include "lang/ir/range.h"
#include "lang/loop/vector/lanes.h"
#include "lang/loop/vector/loads.h"
#include "lang/loop/vector/values.h"

#include <stdlib.h>

enum { MOST_TERMS = 128, HEAVIEST_PAIR = 127, HEAVIEST = 1 << 15, WIDEST = 16, APART = 4 };

typedef struct {
    const Instr *value;
    int64_t weight;
} WeightedTerm;

typedef struct {
    WeightedTerm terms[MOST_TERMS];
    int count, steps;
} WeightedSum;

// The terms of a sum that read one column, in the sum's order.
typedef struct {
    int term[WIDEST], count;
    int64_t factor; // of all their weights
    Node *total;    // without the factor
} Column;

// Vectors with their weights.
typedef struct {
    Node *lanes[MOST_TERMS];
    int64_t weight[MOST_TERMS];
    int count;
} Addends;

static bool is_link(const Vectoriser *v, const Instr *value) {
    if (variation_of(v, value) != VARYING) return false;
    return value->op == OP_ADD || value->op == OP_SUB ||
           (value->op == OP_MUL && value->args[1]->op == OP_CONST &&
            range_fits(value->args[1]->range, -HEAVIEST, HEAVIEST));
}

// A part that something else uses too is left whole.
static bool add_terms(const Vectoriser *v, WeightedSum *sum, const Instr *value, int64_t weight) {
    bool root = !sum->steps++;
    if (sum->steps > 4 * MOST_TERMS || llabs(weight) > HEAVIEST) return false;
    if (!is_link(v, value) || (!root && fact_of(v, value)->users > 1)) {
        if (sum->count == MOST_TERMS) return false;
        sum->terms[sum->count++] = (WeightedTerm){value, weight};
        return true;
    }
    if (value->op == OP_MUL) return add_terms(v, sum, value->args[0], weight * value->args[1]->imm.i);
    return add_terms(v, sum, value->args[0], weight) &&
           add_terms(v, sum, value->args[1], value->op == OP_SUB ? -weight : weight);
}

static bool is_light_byte(const Vectoriser *v, const WeightedTerm *term) {
    return term->value->op == OP_LOAD && term->value->from->cell == CELL_BYTE &&
           fact_of(v, term->value)->window && llabs(term->weight) <= HEAVIEST_PAIR / 2;
}

static bool find_columns(Vectoriser *v, const WeightedSum *sum, Column columns[WIDEST]) {
    const Instr *like = NULL;
    int64_t offsets[MOST_TERMS], least = INT64_MAX;
    bool slides[MOST_TERMS];
    for (int k = 0; k < sum->count; k++) {
        const Instr *load = sum->terms[k].value;
        slides[k] = load->op == OP_LOAD && load->from->cell == CELL_INT && sum->terms[k].weight &&
                    load_slides(v, load, like ? like : load, &offsets[k]);
        if (slides[k]) like = load, least = lesser(least, offsets[k]);
    }
    for (int n = 0; n < WIDEST; n++) columns[n] = (Column){0};
    for (int k = 0; k < sum->count; k++) {
        if (!slides[k] || offsets[k] - least >= WIDEST) continue;
        Column *column = &columns[offsets[k] - least];
        if (column->count == WIDEST) return false;
        column->term[column->count++] = k;
        column->factor = common_divisor(column->factor, sum->terms[k].weight);
    }
    return like;
}

// Whether they weigh the same rows in the same proportions.
static bool are_alike(const Vectoriser *v, const WeightedSum *sum, const Column *a, const Column *b) {
    int matches = 0;
    for (int k = 0; k < a->count; k++) {
        const WeightedTerm *own = &sum->terms[a->term[k]];
        for (int n = 0; n < b->count; n++) {
            const WeightedTerm *other = &sum->terms[b->term[n]];
            if (fact_of(v, own->value)->window != fact_of(v, other->value)->window) continue;
            if (own->weight / a->factor != other->weight / b->factor) return false;
            matches++;
        }
        if (matches != k + 1) return false;
    }
    for (int k = 0; k < a->count; k++)
        for (int n = 0; n < k; n++)
            if (fact_of(v, sum->terms[a->term[k]].value)->window ==
                fact_of(v, sum->terms[a->term[n]].value)->window)
                return false;
    return a->count > 1 && a->count == b->count;
}

static bool is_separable(Vectoriser *v, const WeightedSum *sum) {
    Column columns[WIDEST];
    return v->nest->narrowest == 4 && find_columns(v, sum, columns) &&
           are_alike(v, sum, &columns[0], &columns[APART]);
}

static bool is_dot_product(const Vectoriser *v, const WeightedSum *sum) {
    int light = 0;
    for (int k = 0; k < sum->count; k++) light += is_light_byte(v, &sum->terms[k]);
    return light > 1;
}

int weighted_bytes(Vectoriser *v, const Instr *value, int bytes) {
    WeightedSum sum;
    sum.count = sum.steps = 0;
    int low = (int)lesser(bytes, lane_bytes(type_of(v, value)));
    if (!is_link(v, value) || low > 4 || bytes < 2 || !add_terms(v, &sum, value, 1)) return 0;
    return is_dot_product(v, &sum) || is_separable(v, &sum) ? (int)greater(low, 2) : 0;
}

static Node *plus(const Vectoriser *v, int bytes, Node *total, Node *term) {
    return total && term ? vector_op(v, VECTOR_ADD, lane_type(bytes, false), total, term)
           : total       ? total
                         : term;
}

// Takes the terms that are fields of one loaded word out of the sum, where that saves work.
static Node *dot_of_word(Vectoriser *v, WeightedSum *sum, Node *const *words, const int *fields, int first,
                         int bytes) {
    int64_t weights = 0;
    unsigned taken = 0;
    int members[4], count = 0;
    for (int k = first; k < sum->count; k++) {
        if (words[k] != words[first] || !sum->terms[k].weight || taken >> fields[k] & 1) continue;
        taken |= 1U << fields[k];
        weights |= (sum->terms[k].weight & UINT8_MAX) << 8 * fields[k];
        members[count++] = k;
    }
    if (count == 1 && (bytes == 4 || llabs(sum->terms[first].weight) == 1)) return NULL;
    for (int k = 0; k < count; k++) sum->terms[members[k]].weight = 0;
    Node *pairs = vector_op(v, VECTOR_DOT_BYTES, LANE_U16, words[first], vector_int(v, bytes, weights));
    return bytes == 2 ? pairs : vector_op(v, VECTOR_DOT_SHORTS, LANE_U32, pairs, vector_int(v, 2, 1));
}

// Those of one weight are added before they are multiplied.
static void include(const Vectoriser *v, Addends *addends, int bytes, Node *lanes, int64_t weight) {
    int k = 0;
    while (k < addends->count && addends->weight[k] != weight) k++;
    if (k == addends->count) addends->lanes[addends->count++] = NULL;
    addends->lanes[k] = plus(v, bytes, addends->lanes[k], lanes), addends->weight[k] = weight;
}

// A product of 32-bit lanes costs two additions, so small weights are quicker bit by bit, by Horner's rule.
static int bits_for_horner(const Addends *addends, int bytes) {
    int products = 0, additions = 0, bits = 0;
    for (int k = 0; k < addends->count; k++) {
        if (addends->weight[k] < 0) return 0;
        int ones = __builtin_popcountll((uint64_t)addends->weight[k]);
        products += addends->weight[k] == 1 ? 0 : ones > 1 && bytes == 4 ? 2 : 1;
        additions += ones - 1;
        while (addends->weight[k] >> bits) bits++;
    }
    return additions + bits - 1 < products ? bits : 0;
}

static Node *total_of(const Vectoriser *v, const Addends *addends, int bytes) {
    LaneType type = lane_type(bytes, false);
    Node *total = NULL;
    int bits = bits_for_horner(addends, bytes);
    for (int bit = bits - 1; bit >= 0; bit--) {
        total = plus(v, bytes, total, total);
        for (int k = 0; k < addends->count; k++)
            if (addends->weight[k] >> bit & 1) total = plus(v, bytes, total, addends->lanes[k]);
    }
    for (int k = 0; !bits && k < addends->count; k++) {
        int64_t weight = addends->weight[k];
        Node *lanes = addends->lanes[k];
        if (weight == -1 && total)
            total = vector_op(v, VECTOR_SUB, type, total, lanes);
        else
            total = plus(v, bytes, total,
                         weight == 1 ? lanes
                                     : vector_op(v, VECTOR_MUL, type, lanes, vector_int(v, bytes, weight)));
    }
    return total ? total : vector_int(v, 4, 0);
}

static void take_dot_products(Vectoriser *v, WeightedSum *sum, Addends *addends, int bytes, int part) {
    Node **words = ARENA_ARRAY(v->nest->arena, Node *, sum->count);
    int *fields = ARENA_ARRAY(v->nest->arena, int, sum->count);
    for (int k = 0; k < sum->count; k++)
        if (sum->terms[k].weight && is_light_byte(v, &sum->terms[k]))
            words[k] = load_word(v, sum->terms[k].value, bytes, part, &fields[k]);
    for (int k = 0; k < sum->count; k++) {
        Node *dot = words[k] && sum->terms[k].weight ? dot_of_word(v, sum, words, fields, k, bytes) : NULL;
        if (dot) include(v, addends, bytes, dot, 1);
    }
}

// Where each lane has eight bytes of every row, as in a box that steps, the rows are added as they lie. Only
// their total is brought into lanes.
static void take_boxes(Vectoriser *v, WeightedSum *sum, Addends *addends, int part) {
    enum { STEP = 8 };
    Node **starts = ARENA_ARRAY(v->nest->arena, Node *, sum->count), *halves[2] = {0};
    int *cells = ARENA_ARRAY(v->nest->arena, int, sum->count);
    int64_t room = INT16_MAX / UINT8_MAX;
    for (int k = 0; k < sum->count; k++)
        if (is_light_byte(v, &sum->terms[k])) starts[k] = load_start(v, sum->terms[k].value, STEP, &cells[k]);
    for (int first = 0; first < sum->count; first++) {
        uint64_t weights = 0;
        int64_t heaviest = 0;
        for (int k = first; starts[first] && k < sum->count; k++) {
            int64_t weight = sum->terms[k].weight;
            if (starts[k] != starts[first] || weights >> 8 * cells[k] & UINT8_MAX || 2 * llabs(weight) > room)
                continue;
            weights |= (uint64_t)(weight & UINT8_MAX) << 8 * cells[k];
            heaviest = greater(heaviest, llabs(weight)), sum->terms[k].weight = 0;
        }
        room -= 2 * heaviest;
        for (int n = 0; weights && n < 2; n++) {
            Node *row = load_memory(v, sum->terms[first].value,
                                    vector_model(VECTOR_LOAD, LANE_U32, 2 * part + n, &starts[first]));
            halves[n] =
                plus(v, 2, halves[n],
                     vector_op(v, VECTOR_DOT_BYTES, LANE_U16, row, vector_int(v, 8, (int64_t)weights)));
        }
    }
    if (!halves[0]) return;
    for (int n = 0; n < 2; n++) {
        Node *fours = vector_op(v, VECTOR_DOT_SHORTS, LANE_U32, halves[n], vector_int(v, 2, 1));
        halves[n] = plus(v, 4, fours, vector_shift(v, VECTOR_SHR_BY, LANE_U64, fours, 32));
    }
    include(v, addends, 4, vector_op(v, VECTOR_EVENS, LANE_U32, halves[0], halves[1]), 1);
}

static Node *column_total(Vectoriser *v, const WeightedSum *sum, Column *column, int part) {
    if (column->total) return column->total;
    Addends *cells = ARENA_NEW(v->nest->arena, Addends);
    for (int k = 0; k < column->count; k++) {
        const WeightedTerm *term = &sum->terms[column->term[k]];
        include(v, cells, 4, value_lanes(v, term->value, 4, part), term->weight / column->factor);
    }
    return column->total = total_of(v, cells, 4);
}

static void take_columns(Vectoriser *v, WeightedSum *sum, Addends *addends, int part) {
    Column *columns = ARENA_ARRAY(v->nest->arena, Column, WIDEST);
    find_columns(v, sum, columns);
    int last = WIDEST - 1;
    while (!columns[last].count) last--;
    for (int end = APART; end < last + APART; end += APART) {
        Column *right = &columns[lesser(end, last)], *left = right - APART;
        for (int k = 1; k < APART && are_alike(v, sum, left, right); k++)
            if (!left[k].total && are_alike(v, sum, left, left + k)) {
                Node *before = column_total(v, sum, left, part), *after = column_total(v, sum, right, part);
                left[k].total = vector_op(v, (VectorOp)(VECTOR_ONE_ON + k - 1), LANE_U32, before, after);
            }
    }
    for (const Column *column = columns; column <= columns + last; column++) {
        if (!column->total) continue;
        include(v, addends, 4, column->total, column->factor);
        for (int k = 0; k < column->count; k++) sum->terms[column->term[k]].weight = 0;
    }
}

Node *weighted_lanes(Vectoriser *v, const Instr *value, int bytes, int part) {
    WeightedSum *sum = ARENA_NEW(v->nest->arena, WeightedSum);
    Addends *addends = ARENA_NEW(v->nest->arena, Addends);
    add_terms(v, sum, value, 1);
    if (is_separable(v, sum)) take_columns(v, sum, addends, part);
    take_boxes(v, sum, addends, part);
    take_dot_products(v, sum, addends, bytes, part);
    for (const WeightedTerm *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term->weight) include(v, addends, bytes, value_lanes(v, term->value, bytes, part), term->weight);
    return total_of(v, addends, bytes);
}
