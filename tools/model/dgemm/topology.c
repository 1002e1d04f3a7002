#include "tools/model/dgemm/topology.h"

#include <hwloc.h>
#include <stdlib.h>

#include "tools/memory.h"

static bool number_sockets(struct topology *topology, hwloc_topology_t machine)
{
    int last = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(machine));

    if (last < 0 || last >= TOPOLOGY_MAX_CPUS)
        return false;
    topology->cpu_count = (size_t)last + 1;
    topology->socket_of = must_alloc(topology->cpu_count, sizeof *topology->socket_of);
    for (int cpu = 0; cpu <= last; cpu++) {
        hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(machine, (unsigned)cpu);
        topology->socket_of[cpu] = -1;
        if (!unit)
            continue;
        hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_PACKAGE, unit);
        socket = socket ? socket : hwloc_get_root_obj(machine);
        if (!socket->userdata) {
            topology->socket_of[cpu] = topology->socket_count++;
            socket->userdata = &topology->socket_of[cpu];
        }
        topology->socket_of[cpu] = *(int *)socket->userdata;
    }
    return true;
}

bool topology_parse(struct topology *topology, const struct text *xml)
{
    hwloc_topology_t machine;

    must(hwloc_topology_init(&machine) == 0 ? machine : NULL);
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    bool is_valid =
        hwloc_topology_set_xmlbuffer(machine, text_str(xml), (int)xml->length + 1) == 0 &&
        hwloc_topology_load(machine) == 0 && number_sockets(topology, machine);
    hwloc_topology_destroy(machine);
    return is_valid;
}

void topology_free(struct topology *topology)
{
    free(topology->socket_of);
    *topology = (struct topology){0};
}
