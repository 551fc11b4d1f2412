/* What is read from slurm.conf. */
#include "slurm/cluster.h"

#include "unit.h"

static const struct cluster *read_conf(const char *text)
{
    put_file("slurm.conf", text);
    return cluster_read(test_arena, "slurm.conf", NULL);
}

TEST(an_included_path_may_hold_the_clusters_name)
{
    put_file("sub/lab/lab.conf", "MpiDefault=pmi2\nTaskProlog=/bin/true\n");

    const struct cluster *cluster = read_conf("ClusterName=LAB\nInclude sub/%c/%c.conf # site\n");
    assert_text(cluster->mpi_default, "pmi2");
    assert_text(cluster->task_prolog, "/bin/true");
    assert_text(read_conf("#TaskProlog=/bin/true\nTaskProlog=\n")->task_prolog, NULL);
}

static const struct {
    const char *conf;
    const char *partition;
} defaults[] = {
    {"PartitionName=a Default=NO\nPartitionName=b default=yes\nPartitionName=c", "b"},
    {"PartitionName=a Default=YES\nPartitionName=b Default=YES", "b"},
    {"PartitionName=a Nodes=ALL \\\r\n  Default=YES\r\n", "a"},
    {"PartitionName=a DefaultTime=1", NULL},
    {"PartitionName=DEFAULT Default=YES\nPartitionName=a", NULL},
    {"PartitionName=a Default=YES\nJobSubmitPlugins=lua", NULL},
};

TEST_ROWS(the_default_partition_is_known_only_if_nothing_can_change_it, defaults)
{
    assert_text(read_conf(row->conf)->default_partition, row->partition);
}
