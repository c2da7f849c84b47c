terraform import sluice_topic.audit audit.events
