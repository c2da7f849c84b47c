terraform import sluice_access_policy.clinic clinic-1
