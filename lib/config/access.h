/* Who may use a kind of measurement. */
#ifndef SMETER_CONFIG_ACCESS_H
#define SMETER_CONFIG_ACCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/util/text.h"
#include "lib/util/yaml_file.h"

/* {0} lets everyone in. The lists hold names or numbers, one a line. */
struct access_rule {
    bool restricted;
    struct text users;
    struct text groups;
};

struct identity {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    size_t group_count;
};

/* Reads `all`, `none`, or a mapping with `users` and `groups`. */
int access_rule_read(struct access_rule *rule, struct yaml_file *file, const yaml_node_t *node,
                     struct error *err);
void access_rule_free(struct access_rule *rule);

bool access_allows(const struct access_rule *rule, const struct identity *who);

#endif
