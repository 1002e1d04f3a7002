/* The least that a reader of YAML files can do: take libyaml's events, and drop them. */
#include <stdio.h>
#include <yaml.h>

static int parse(const char *path)
{
    FILE *file = fopen(path, "rb");
    yaml_parser_t parser;
    yaml_event_t event;
    int is_whole = 0;

    if (!file)
        return 0;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_file(&parser, file);
    while (!is_whole && yaml_parser_parse(&parser, &event)) {
        is_whole = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    fclose(file);
    return is_whole;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!parse(argv[i])) {
            fprintf(stderr, "cannot parse '%s'\n", argv[i]);
            return 1;
        }
    }
    return 0;
}
