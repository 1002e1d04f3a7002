#include "tools/merge/logic.h"

#include <math.h>

#include "tools/number.h"

const struct node *logic_list(const struct logic *logic, size_t item)
{
    static const struct node empty = {.kind = NODE_LIST};
    const struct node *list = node_at(logic->root, item);

    if (item == LOGIC_TILES)
        list = node_get(list, LOGIC_TILES_KEY);
    return node_is(list, NODE_LIST) ? list : &empty;
}

/* NAN if it has none. 1e+05 is text to PyYAML, but Tensile's library reads it as a number. */
double logic_performance(const struct node *entry)
{
    const struct node *figure = node_at(node_at(entry, 1), 1);
    double value;

    if (node_is(figure, NODE_NUMBER))
        return figure->number;
    return node_is(figure, NODE_TEXT) && number_parse(figure->text, &value) ? value : NAN;
}

static bool is_pair(const struct node *node)
{
    return node_is(node, NODE_LIST) && node->count == 2;
}

static int check_position(const struct logic *logic, const struct node *position, const char *owner,
                          struct error *err)
{
    size_t count = logic_list(logic, LOGIC_SOLUTIONS)->count;
    int64_t value;

    if (node_integer(position, &value) && value >= 0 && (size_t)value < count)
        return 0;
    return NODE_FAIL(err, logic->path, position,
                     "%s names solution %s, but the file has %zu, counted from 0; correct or "
                     "remove the entry",
                     owner, node_show(position).text, count);
}

static int check_entry(const struct logic *logic, const struct node *entry, struct error *err)
{
    const struct node *size = node_at(entry, 0), *choice = node_at(entry, 1);
    bool is_sound =
        is_pair(entry) && is_pair(choice) && node_at(size, 0) && !isnan(logic_performance(entry));

    for (size_t i = 0; is_sound && i < size->count; i++)
        is_sound = node_is(size->items[i], NODE_NUMBER);
    if (!is_sound)
        return NODE_FAIL(err, logic->path, entry,
                         "%s is not of the form [[size, ...], [solution, performance]]",
                         node_show(entry).text);
    if (check_position(logic, choice->items[0], "", err) == 0)
        return 0;
    return check_position(logic, choice->items[0], node_show(size).text, err);
}

static int check_ranges(const struct logic *logic, const struct node *rules, struct error *err)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct node *rule = rules->items[i], *child = node_at(rule, 1);

        if (!is_pair(rule))
            return NODE_FAIL(err, logic->path, rule,
                             "%s in the range logic is not of the form [threshold, choice]",
                             node_show(rule).text);
        if (node_is(child, NODE_LIST) ? check_ranges(logic, child, err) < 0
                                      : check_position(logic, child, "the range logic", err) < 0)
            return -1;
    }
    return 0;
}

static int check_items(const struct logic *logic, struct error *err)
{
    static const struct {
        size_t item;
        enum node_kind kind;
        const char *name;
    } items[] = {
        {LOGIC_PROBLEM_TYPE, NODE_MAP, "a problem type"},
        {LOGIC_SOLUTIONS, NODE_LIST, "a list of solutions"},
        {LOGIC_TABLE, NODE_LIST, "a table of sizes"},
        {LOGIC_RANGES, NODE_LIST, "range logic"},
    };

    if (node_get(logic->root, "Solutions"))
        return FAIL(err,
                    "%s: logic in the mapping style is not read; have Tensile write it with "
                    "DictLibraryLogic: False",
                    logic->path);
    if (!node_at(logic->root, LOGIC_RANGES))
        return FAIL(err,
                    "%s: not a whole logic file, which is a list of at least %d items; if it is "
                    "something else, move it away",
                    logic->path, LOGIC_RANGES + 1);
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        const struct node *item = node_at(logic->root, items[i].item);
        if (!node_is(item, items[i].kind) && (items[i].kind == NODE_MAP || !node_is_nothing(item)))
            return NODE_FAIL(err, logic->path, item, "%s is not %s", node_show(item).text,
                             items[i].name);
    }
    return 0;
}

int logic_check(const struct logic *logic, struct error *err)
{
    const struct node *solutions = logic_list(logic, LOGIC_SOLUTIONS);
    const struct node *table = logic_list(logic, LOGIC_TABLE);
    const struct node *tiles = logic_list(logic, LOGIC_TILES);

    if (check_items(logic, err) < 0)
        return -1;
    for (size_t i = 0; i < solutions->count; i++)
        if (!node_is(solutions->items[i], NODE_MAP))
            return NODE_FAIL(err, logic->path, solutions->items[i],
                             "solution %zu is not a mapping of parameters", i);
    for (size_t i = 0; i < table->count; i++)
        if (check_entry(logic, table->items[i], err) < 0)
            return -1;
    for (size_t i = 0; i < tiles->count; i++)
        if (check_position(logic, tiles->items[i], LOGIC_TILES_KEY, err) < 0)
            return -1;
    return check_ranges(logic, logic_list(logic, LOGIC_RANGES), err);
}

static int fail_unlike(const struct logic *first, const struct logic *other, const char *what,
                       const struct node *a, const struct node *b, struct error *err)
{
    return FAIL(err, "cannot merge '%s' and '%s': %s is %s in one and %s in the other", first->path,
                other->path, what, node_show(a).text, node_show(b).text);
}

/* Releases of Tensile add and drop keys, so one that only one side has is mostly no difference. */
static int check_problem_types(const struct logic *first, const struct logic *other,
                               struct error *err)
{
    static const char *const off_if_absent[] = {
        "HighPrecisionAccumulate", "ComplexConjugateA", "ComplexConjugateB",  "Fp16AltImpl",
        "Fp16AltImplRound",        "F32XdlMathOp",      "StochasticRounding",
    };
    const struct node *ours = node_at(first->root, LOGIC_PROBLEM_TYPE);
    const struct node *theirs = node_at(other->root, LOGIC_PROBLEM_TYPE);
    const char *unlike = NULL;
    struct error what;

    if (node_equal(ours, theirs))
        return 0;
    for (size_t i = 0; !unlike && i < ours->count; i += 2) {
        const char *key = node_is(ours->items[i], NODE_TEXT) ? ours->items[i]->text : "";
        const struct node *a = node_get(ours, key), *b = node_get(theirs, key);
        if (a && b && !node_equal(a, b))
            unlike = key;
    }
    for (size_t i = 0; !unlike && i < COUNT_OF(off_if_absent); i++)
        if (node_is_true(node_get(ours, off_if_absent[i])) !=
            node_is_true(node_get(theirs, off_if_absent[i])))
            unlike = off_if_absent[i];
    if (!unlike)
        return 0;
    error_set(&what, "the problem type's %s", unlike);
    return fail_unlike(first, other, what.text, node_get(ours, unlike), node_get(theirs, unlike),
                       err);
}

/* A name, or a mapping of it and such things as the number of compute units. */
static const struct node *architecture_of(const struct logic *logic)
{
    const struct node *item = node_at(logic->root, LOGIC_ARCHITECTURE);
    const struct node *name = node_get(item, "Architecture");

    return name && item->count == 2 ? name : item;
}

int logic_check_pair(const struct logic *first, const struct logic *other, struct error *err)
{
    static const struct {
        size_t item;
        const char *name, *usual;
    } options[] = {
        {LOGIC_METRIC, "the measure of performance", "DeviceEfficiency"},
        {LOGIC_FP16_VARIANT, "the fp16 variant", ""},
        {LOGIC_DISTANCE, "the distance between sizes", "Euclidean"},
        {LOGIC_FP16_ROUNDING, "the fp16 rounding", ""},
    };

    if (!node_equal(architecture_of(first), architecture_of(other)))
        return fail_unlike(first, other, "the architecture", architecture_of(first),
                           architecture_of(other), err);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const struct node *a = node_at(first->root, options[i].item);
        const struct node *b = node_at(other->root, options[i].item);
        bool are_usual = (node_is_nothing(a) || node_is_text(a, options[i].usual)) &&
                         (node_is_nothing(b) || node_is_text(b, options[i].usual));
        if (!are_usual && !node_equal(a, b))
            return fail_unlike(first, other, options[i].name, a, b, err);
    }
    return check_problem_types(first, other, err);
}
