int solve(void);

int solve(void)
{
    return 42;
}
