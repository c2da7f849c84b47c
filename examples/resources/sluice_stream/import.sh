terraform import sluice_stream.claims acme/clinic-1.claims
