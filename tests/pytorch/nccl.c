/* Has the real NCCL choose its interface, which needs no GPU. Exits 1 if it finds none. */
enum {
    UNIQUE_ID_BYTES = 128
};

int ncclGetUniqueId(void *id);

int main(void)
{
    char id[UNIQUE_ID_BYTES];

    return ncclGetUniqueId(id) != 0;
}
