#include "tests/unit/unit.h"

#include "lib/config/config.h"

static struct config config;
static struct error err;

static int load(const char *content)
{
    config_free(&config);
    return config_load(&config, put("smeter.yaml", "%s", content), CONFIG_TRUSTED_OWNER, &err);
}

static void an_empty_file_gives_the_defaults(void **state UNUSED)
{
    assert_int_equal(load("# nothing\n"), 0);
    assert_near(config.min_interval_s, 0.01, 0);
    assert_near(config.defaults.interval_s, 0.1, 0);
    assert_string_equal(config.defaults.dir, "smeter-%j");
    assert_true(isnan(config.estimate.idle_w) && config.legacy_power_option);
}

static void the_shipped_example_holds_the_defaults(void **state UNUSED)
{
    static struct config example;
    char path[PATH_MAX];

    str_format(path, sizeof path, "%s/etc/smeter.yaml", getenv("SOURCE"));
    assert_int_equal(config_load(&example, path, CONFIG_ANY_OWNER, &err), 0);
    assert_int_equal(load(""), 0);
    assert_string_equal(text_str(&example.warnings), "");
    assert_string_equal(example.state_dir, config.state_dir);
    assert_string_equal(example.defaults.perf, config.defaults.perf);
    assert_string_equal(example.defaults.dir, config.defaults.dir);
    assert_near(example.defaults.interval_s, config.defaults.interval_s, 0);
    assert_near(example.min_interval_s, config.min_interval_s, 0);
    config_free(&example);
}

static void a_file_from_windows_reads_the_same(void **state UNUSED)
{
    assert_int_equal(
        load("\xef\xbb\xbf---\r\nMin_Interval: 50 ms\r\n\r\nestimate:\r\n"
             "  idle_w: '20.5'\r\n  peak_w: 90\r\ndefaults: {perf: [cache, cs]}\r\n---\r\n"),
        0);
    assert_near(config.min_interval_s, 0.05, 0);
    assert_near(config.estimate.idle_w, 20.5, 0);
    assert_string_equal(config.defaults.perf, "cache,cs");
}

static void an_unknown_key_is_named_and_the_rest_is_used(void **state UNUSED)
{
    assert_int_equal(load("min_interval: 1s\nmin_intervall: 2s\n"), 0);
    assert_contains(text_str(&config.warnings), "smeter.yaml:2: unknown key 'min_intervall'");
    assert_near(config.min_interval_s, 1, 0);
}

static void mistakes_name_their_line_and_the_fix(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"\nmin_interval: fast\n", ":2: min_interval is 'fast', but must be a time"},
        {"fs_root: here\n", "must be an absolute path"},
        {"estimate: {idle_w: 20}\n", "estimate needs"},
        {"estimate: {peak_w: 20}\n", "estimate needs"},
        {"estimate: {idle_w: '2,5', peak_w: 9}\n", "must be a number"},
        {"fs_root: /a\nfs_root: /b\n", ":2: 'fs_root' is given twice"},
        {"allow:\n  pref: none\n", ":2: unknown key 'pref'"},
        {"allow: {perf: {user: [a]}}\n", "use users or groups"},
        {"allow: {perf: }\n", "expected all, none"},
        {"a: 1\n\tb: 2\n", ":2: not valid YAML"},
        {"- a\n", "key: value"},
        {"a: 1\n---\nb: 2\n", "a second document"},
        {"a: [[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]", "nested deeper"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load(cases[i][0]), -1);
        assert_contains(err.text, cases[i][1]);
    }
}

static void a_huge_file_is_refused(void **state UNUSED)
{
    config_free(&config);
    assert_int_equal(config_load(&config, put("big", "%*s", 2 << 20, "#"), CONFIG_ANY_OWNER, &err),
                     -1);
    assert_contains(err.text, "limit of 1 MiB");
}

static void access_goes_by_user_or_any_group(void **state UNUSED)
{
    const gid_t groups[] = {7, 4242};

    assert_int_equal(load("allow: {perf: {users: [root, 1234], groups: 4242}, power: none}"), 0);
    assert_true(access_allows(&config.allow.perf, &(struct identity){0, 1, NULL, 0}));
    assert_true(access_allows(&config.allow.perf, &(struct identity){1234, 1, NULL, 0}));
    assert_true(access_allows(&config.allow.perf, &(struct identity){5, 1, groups, 2}));
    assert_true(access_allows(&config.allow.perf, &(struct identity){5, 4242, NULL, 0}));
    assert_false(access_allows(&config.allow.perf, &(struct identity){5, 1, groups, 1}));
    assert_false(access_allows(&config.allow.power, &(struct identity){0, 0, NULL, 0}));
}

static void any_file_loads_or_is_named(void **state UNUSED)
{
    static const char *const pieces[] = {
        "allow:", "perf:", "users:", "estimate:", "defaults:", "idle_w:", " ",
        "\n",     "\n  ",  "[",      "]",         "{",         "}",       "&a ",
        "*a ",    "1",     ",",      "- ",        "\"\\0\"",   "? "};

    for (int i = 0; i < 1500; i++) {
        struct text content = {0};
        for (uint64_t count = random_below(14); count > 0; count--)
            text_add(&content, "%s", pieces[random_below(COUNT_OF(pieces))]);
        if (load(text_str(&content)) < 0)
            assert_contains(err.text, "smeter.yaml:");
        text_free(&content);
    }
    config_free(&config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_empty_file_gives_the_defaults),
        TEST(the_shipped_example_holds_the_defaults),
        TEST(a_file_from_windows_reads_the_same),
        TEST(an_unknown_key_is_named_and_the_rest_is_used),
        TEST(mistakes_name_their_line_and_the_fix),
        TEST(a_huge_file_is_refused),
        TEST(access_goes_by_user_or_any_group),
        TEST(any_file_loads_or_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
