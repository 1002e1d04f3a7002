#include "tests/unit/unit.h"

#include "lib/counters/group.h"
#include "lib/counters/perf_event.h"

static struct selection selection;
static struct config config = {.defaults.perf = "default"};
static struct error err;

static bool look_up(const char *name, const void *context UNUSED, double *value)
{
    *value = strcmp(name, "page-faults") == 0 ? 6 : NAN;
    return strcmp(name, "page-faults") == 0 || strcmp(name, "missing") == 0;
}

static double evaluate(const char *formula)
{
    double value;

    if (formula_evaluate(formula, look_up, NULL, &value, &err) < 0)
        fail_msg("%s: %s", formula, err.text);
    return value;
}

static int parse(const char *list)
{
    str_format(config.groups_dir, sizeof config.groups_dir, "%s/etc/groups", getenv("SOURCE"));
    return selection_parse(&selection, list, &config, &err);
}

static void formulas_follow_precedence(void **state UNUSED)
{
    assert_near(evaluate("1 + page-faults * 2 / 4"), 4, 0);
    assert_near(evaluate("(page-faults - 2)/1e-1"), 40, 1e-12);
    assert_near(evaluate("1 - 2 + 3"), 2, 0);
}

static void missing_inputs_and_negative_differences_give_no_value(void **state UNUSED)
{
    assert_true(isnan(evaluate("0 * missing")));
    assert_true(isnan(evaluate("1 / 0")));
    assert_true(isnan(evaluate("(2 - page-faults) * (2 - page-faults)")));
}

static double random_formula(struct text *out, int depth)
{
    if (depth == 0) {
        int number = 1 + (int)random_below(99);
        text_add(out, "%d", number);
        return number;
    }
    char operation = "+*/"[random_below(3)];
    text_add(out, "(");
    double left = random_formula(out, depth - 1);
    text_add(out, " %c ", operation);
    double right = random_formula(out, (int)random_below((uint64_t)depth));
    text_add(out, ")");
    if (operation == '+')
        return left + right;
    return operation == '*' ? left * right : left / right;
}

static void random_formulas_agree_with_c(void **state UNUSED)
{
    for (int i = 0; i < 2000; i++) {
        struct text formula = {0};
        double expected = random_formula(&formula, 4);
        assert_near(evaluate(formula.data), expected, expected * 1e-14);
        text_free(&formula);
    }
}

static void bad_formulas_are_explained(void **state UNUSED)
{
    char formula[200];
    double value;

    assert_int_equal(formula_evaluate("page-faults-1", look_up, NULL, &value, &err), -1);
    assert_contains(err.text, "a minus needs spaces");
    memset(formula, '(', sizeof formula);
    formula[sizeof formula - 1] = '\0';
    assert_int_equal(formula_evaluate(formula, look_up, NULL, &value, &err), -1);
    assert_contains(err.text, "levels");
    for (int i = 0; i < 20000; i++) {
        random_string(formula, 12, "1e.()+-*/ x");
        if (formula_evaluate(formula, look_up, NULL, &value, &err) == 0)
            assert_true(isnan(value) || (value >= 0 && isfinite(value)));
    }
}

static void all_shipped_groups_load_together_without_repeats(void **state UNUSED)
{
    assert_int_equal(parse("default,Cache,branch,flops,memory,instructions"), 0);
    assert_int_equal(selection.event_count, 18);
    assert_int_equal(parse(""), 0);
    assert_string_equal(selection.events[0], "task-clock");
    assert_string_equal(selection.metrics[1].name, "ipc");
}

static void bad_lists_are_refused_with_the_valid_forms(void **state UNUSED)
{
    struct text many = {0};

    assert_int_equal(parse("cahce"), -1);
    assert_contains(err.text, "branch, cache, default");
    assert_int_equal(parse("cs,,faults"), -1);
    assert_int_equal(parse("a;b"), -1);
    assert_int_equal(parse("cs,x=(cycles)"), -1);
    assert_contains(err.text, "'cycles' is not among the events");
    assert_int_equal(parse("default,ipc=(cycles)"), -1);
    for (int i = 0; i <= MAX_EVENTS; i++)
        text_add(&many, "%sE%d", i ? "," : "", i);
    assert_int_equal(parse(many.data), -1);
    assert_contains(err.text, "more than 64");
    text_free(&many);
}

static void a_users_group_file_is_inlined_and_never_opened_by_the_node(void **state UNUSED)
{
    const char *path =
        put("g.yaml", "metrics: {per_switch: faults / cs}\r\nevents: faults, cs\r\n");
    struct text list = {0};

    assert_int_equal(parse(path), -1);
    assert_int_equal(selection_inline_files(path, &list, &err), 0);
    assert_string_equal(list.data, "faults,cs,per_switch=(faults / cs)");
    assert_int_equal(parse(list.data), 0);
    assert_string_equal(selection.metrics[0].formula, "faults / cs");
    text_free(&list);
    path = put("g.yaml", "events: [cs]\nmetrics:\n  x: cs +\n");
    assert_int_equal(selection_inline_files(path, &list, &err), -1);
    assert_contains(err.text, "g.yaml:3: metric x");
    text_free(&list);
}

static void counts_are_scaled_and_one_that_never_ran_is_missing(void **state UNUSED)
{
    assert_false(perf_event_scale(100, 50, 50).scaled);
    assert_true(perf_event_scale(100, 400, 100).scaled);
    assert_near(perf_event_scale(100, 400, 100).value, 400, 0);
    assert_true(isnan(perf_event_scale(0, 400, 0).value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(formulas_follow_precedence),
        TEST(missing_inputs_and_negative_differences_give_no_value),
        TEST(random_formulas_agree_with_c),
        TEST(bad_formulas_are_explained),
        TEST(all_shipped_groups_load_together_without_repeats),
        TEST(bad_lists_are_refused_with_the_valid_forms),
        TEST(a_users_group_file_is_inlined_and_never_opened_by_the_node),
        TEST(counts_are_scaled_and_one_that_never_ran_is_missing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
